import type { ActionKind } from '../../../core/base/actions';
import type { Advice, PlanBar } from '../../contract';

/** How the queue is started. A text that is empty leaves that to its default. */
export interface RunOptions {
  client: string;
  model: string;
  parallel: string;
  land: 'review' | 'checks' | 'agent';
  reviewBy: string;
  pr: boolean;
  reserve: string;
  budget: string;
  until: string;
}

export interface Card {
  id: string;
  title: string;
  spentUsd: number;
  /** What it is doing or waiting for, or how it has landed. */
  facts: string;
}

export interface NeedCard {
  /** Unique on the board. */
  key: string;
  /** An agent may ask with no task, and a target may be broken. */
  id?: string;
  title: string;
  heading: string;
  text: string;
  findings: string[];
  /** What a program printed. */
  output?: string;
  facts: string;
  /** The number of the submission that it shows. */
  submission?: number;
  /** What can be done about it. */
  actions: { kind: ActionKind; target?: string }[];
}

export interface Board {
  project: string;
  /** Those of the workspace. */
  projects: { path: string; name: string }[];
  /** Set while it runs. */
  queue?: { words: string; since: string; spentUsd: number };
  options: RunOptions;
  clients: { name: string; title: string }[];
  /** The percent of each plan's window that the queue leaves. */
  reserve: number;
  plans: PlanBar[];
  todayUsd?: number;
  needs: NeedCard[];
  running: (Card & { isQueued: boolean })[];
  waiting: Card[];
  landed: Card[];
}

export interface PlanPreview {
  /** One that is there already has its `id`. */
  tasks: { title: string; id?: string; after: string[]; checks: string[] }[];
  notes: string[];
}

export interface Answer {
  id: string;
  text?: string;
  permission?: 'allow' | 'deny';
  isForAll?: boolean;
  budget?: number;
}

export interface BoardPage {
  address: { project?: string };
  /** With no folder open there is no board. */
  model: { board?: Board };
  /** The answers are by task. */
  draft: { plan?: string; answers?: Record<string, string> };
  actions: {
    start: (options: RunOptions) => void;
    stop: () => void;
    answer: (answer: Answer) => void;
    /** Gives what became of those that have not landed. */
    land: (what: { tasks: { id: string; submission?: number }[]; pr?: boolean }) => Advice[];
    sendReview: (id: string) => void;
    takeOver: (id: string) => void;
    showLog: (id: string) => void;
    open: (what: { id: string; view: 'task' | 'changes' | 'review' }) => void;
    showCost: () => void;
    preview: (plan: string) => PlanPreview;
    create: (plan: string) => string;
    importIssues: (numbersOrLabel: string) => string;
  };
}
