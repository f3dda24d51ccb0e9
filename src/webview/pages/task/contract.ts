import type { ReviewComment } from '../../../core/bus/tasks/task';
import type { Advice } from '../../contract';

export interface Link {
  id: string;
  title: string;
}

export interface Item {
  text: string;
  state: 'verified' | 'outdated' | 'failed' | 'stated' | 'open';
  /** Only for a check. */
  command?: string;
  facts: string;
  output?: string;
  canRun: boolean;
}

export interface ChangedFile {
  path: string;
  oldPath?: string;
  status: string;
  lines: string;
}

/** One thing that has a say in a merge. */
export interface Fact {
  tone: 'good' | 'doubtful' | 'bad' | 'open';
  text: string;
  /** A program's. */
  output?: string;
  /** An agent's words. */
  quotes?: string[];
}

export interface MergeBox {
  headline: string;
  facts: Fact[];
}

export type LineComment = ReviewComment & { endLine?: number };

/** What the person can do with a task, by the names of the commands that do it. */
export type Step =
  | 'startTask'
  | 'showTerminal'
  | 'openChangedFiles'
  | 'reviewNewChanges'
  | 'mergeTask'
  | 'editTask'
  | 'reassignTask'
  | 'reopenTask'
  | 'cancelTask';

export interface TaskModel extends Link {
  kind: 'task';
  /** Unlike an id, it is never used again. */
  key: string;
  /** Where the files are that its text may link to. */
  folder?: string;
  state: { name: string; words: string };
  facts: string;
  /** What its state alone would make look better than it is. */
  caveats: string[];
  warnings: Advice[];
  description?: string;
  steps: { step: Step; label: string; isMain: boolean }[];
  items: Item[];
  /** The number of the one that is shown. */
  submission?: number;
  mergeBox?: MergeBox;
  /** Another task that waits for a review or a merge. */
  next?: Link;
  change?: { summary: string; findings: string[]; files: ChangedFile[] };
  related: (Link & { relation: string; state: string })[];
  proposals: {
    id: string;
    action: string;
    facts: string;
    isPending: boolean;
    votes: { who: string; decision: string; reason: string }[];
  }[];
  /** With `isOutput` the text is a program's, and no Markdown. */
  notes: { who: string; ts: string; text: string; isOutput: boolean; comments: ReviewComment[] }[];
  history: { ts: string; text: string }[];
  /** Those that have not been sent yet. */
  pendingComments: LineComment[];
  /** Set while it is in review. It says whether the diff that the person has opened is of earlier files. */
  review?: { hasReadOnlyEarlier: boolean };
}

/** The checklist and the checks have one entry a line. */
export interface TaskFields {
  title: string;
  description: string;
  assignee: string;
  checklist: string;
  checks: string;
  dependsOn: string[];
  budget: string;
}

export type FieldErrors = Partial<Record<keyof TaskFields, string>>;

export interface FormModel {
  kind: 'form';
  /** With none, it is a new task. */
  id?: string;
  key: string;
  stored: TaskFields;
  /** Only an open task's checklist and dependencies can change. */
  isOpen: boolean;
  agents: string[];
  suggestedChecks: string[];
  tasks: Link[];
}

export interface TaskPage {
  address: { id?: string; isForm?: boolean; assignee?: string; focusesNote?: boolean };
  model: TaskModel | FormModel;
  /** Of the form, only the fields that were changed. */
  draft: Partial<TaskFields> & { note?: string };
  actions: {
    take: (input: { id: string; step: Step | 'vote'; submission?: number }) => void;
    runCheck: (input: { id: string; index: number }) => void;
    openFile: (input: { id: string; path: string }) => void;
    addNote: (input: { id: string; note: string }) => void;
    close: (input: { id: string; submission?: number; approved: boolean; note: string }) => void;
    removeComment: (comment: LineComment) => void;
    sendComments: (id: string) => void;
    save: (changed: Partial<TaskFields>) => { id?: string; errors?: FieldErrors };
  };
}
