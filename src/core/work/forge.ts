// What pull requests and issues need of the place where a repository is hosted. `src/forge` fills this in.
import type { Issue, PullRequest } from '../bus/tasks/pullRequest';
import type { TaskView } from '../bus/tasks/taskView';
import type { Repository } from '../workspace/repository';

export interface HostedRepository {
  /** With its host. */
  name: string;
  defaultBranch: string;
}

type Reference = Pick<PullRequest, 'repository' | 'number' | 'url'>;

export interface Proposal {
  task: TaskView;
  /** Where it is to be merged, and where its branch is. They differ for a fork. */
  base: { repository: string; branch: string };
  head: { repository: string; branch: string };
  /** The commit of the target that its checks passed with, and a checkout that has it. */
  target: string;
  checkout: Repository;
}

export interface PullState {
  state: 'open' | 'merged' | 'closed';
  head: string;
  /** Once it is merged: the commit by which. */
  mergeCommit?: string;
  hasConflicts: boolean;
  isDraft: boolean;
}

export interface CiState {
  /** Whether the user may see all of its reports. */
  isReadable: boolean;
  /** How many jobs have been reported, and how many of those have not ended. */
  count: number;
  running: number;
  failed: { name: string; readLog: () => Promise<string> }[];
  /** The jobs that ended with no result, as when they were cancelled. */
  unfinished: string[];
}

export interface PullComment {
  id: string;
  author: string;
  text: string;
  path?: string;
  line?: number;
}

export type IssueText = Issue & { title: string; text: string };

/** Each throws a refusal with the cure. One of `PASSING_FAULTS` is worth trying again. */
export interface Forge {
  repositoryOf: (checkout: Repository, remote: string) => Promise<HostedRepository>;
  findPullRequest: (proposal: Proposal) => Promise<Reference | undefined>;
  /** Opens one or, if the branch has one, brings our part of its description up to date. */
  propose: (proposal: Proposal) => Promise<Reference>;
  stateOf: (pullRequest: Reference) => Promise<PullState>;
  ciOf: (pullRequest: Reference, commit: string) => Promise<CiState>;
  /** Only those of people with write access. */
  commentsOn: (pullRequest: Reference) => Promise<PullComment[]>;
  readIssues: (repository: string, wanted: { numbers: number[]; label?: string }) => Promise<IssueText[]>;
}

export const PASSING_FAULTS = ['rate_limited', 'unreachable'];
