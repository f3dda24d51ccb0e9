import { type Environment } from '../core/base/environment';

/** The agent that is to be started. */
export interface Launch {
  /** Its name on the bus. */
  agent: string;
  folder: string;
  /** The top of the worktree that `folder` is in. */
  worktree: string;
  /** The user's own checkout, from which it is started. */
  checkout: string;
  port?: number;
  /** Its earlier sessions. One that was in this folder is resumed. */
  sessions: string[];
  prompt: (isResumed: boolean) => string;
  warn: (message: string) => void;
  /** The user's own, which go to the client as they are. */
  args: string[];
}

export type Site = Pick<Launch, 'folder' | 'worktree' | 'checkout' | 'warn'>;

/** How a client is started on a task. It gets no argument from us that would let it do more than it otherwise may. */
export interface AgentLauncher {
  program: string;
  /** For one that has no `setup` to tell. */
  isConnected?: (env: Environment) => boolean;
  argsFor: (launch: Launch, env: Environment) => string[] | Promise<string[]>;
  /** The variables by which the checkout's own settings hold in the worktree too. With none, their files are copied. */
  carrySettings?: (site: Site, env: Environment) => Environment;
  /** What a running session sets for its commands. A new one must not take that for its own. */
  sessionVariables: RegExp;
}

/** A client attaches the file that follows an `@`, as if the user had. A task's text may be a peer's. */
export const withoutMentions = (prompt: string): string => prompt.replace(/(?<=^|\s)@/g, '\\@');
