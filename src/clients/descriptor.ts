import type { Environment } from '../core/base/environment';
import type { Source } from '../core/usage/historyStore';
import type { PlanReading, PlanReport } from '../core/usage/plans';
import type { ClientFootprint } from '../core/workspace/footprint';
import type { AgentClient } from './client';
import type { Headless } from './jsonLines';
import type { AgentLauncher } from './launcher';
import type { ClientSetup } from './setup/clientSetup';

/** Plain data, which `npm run generate` gathers for the processes that must start quickly. */
export interface Footprint extends Partial<Omit<ClientFootprint, 'configFolders' | 'sessionVariables'>> {
  /** Those that it sets for the commands that it runs, and of those the one that names the session. */
  agentVariables?: string[];
  sessionIdVariable?: string;
  /** Patterns of the variables that tell one of its sessions from another. */
  sessionVariables?: string[];
}

/** All that we know of one client. Each part that it lacks is a feature that it goes without. */
export interface ClientDescriptor {
  /** What `--client` takes, and set-up puts in `ORACLE_CLIENT`. */
  name: string;
  alias?: string;
  title: string;
  /** The name that it gives in MCP's `initialize`. */
  mcpName?: RegExp;
  footprint?: Footprint;
  /** We cannot read all of its rules on files, so it gets only the bus unless the user asks for more. */
  hasHiddenRules?: boolean;
  /** Its hooks and calls, for one server. With none, it is only known to speak MCP. */
  serve?: () => AgentClient;
  /** How we connect it or, with `byHand`, what the user adds to which file. */
  setup?: ClientSetup;
  byHand?: { file: string; key: string; entry: (servers: object) => object };
  launcher?: AgentLauncher;
  /** How the queue drives it, which takes `launcher` and `logs` too. */
  headless?: Headless;
  /** It is told a model with its provider, which the name in our reports lacks. */
  namesProviders?: boolean;
  /** Where it logs its usage. `isOurs` tells a file that the user gave, by its path and how it starts. */
  logs?: {
    paths: (env: Environment, problems: string[]) => string[];
    isOurs?: (path: string, start: string) => boolean;
    readerOf: (path: string) => Source['reader'] | Promise<Source['reader']>;
  };
  /** What the ends of its logs say of its plan: the newest ones', and one session's. Both are cheap enough to poll. */
  loggedPlan?: {
    latest: (env: Environment) => PlanReading[];
    ofSession: (env: Environment, session: string) => PlanReport;
  };
}

export type With<Part extends keyof ClientDescriptor> = ClientDescriptor & Required<Pick<ClientDescriptor, Part>>;
