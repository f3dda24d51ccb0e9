import type { Environment } from '../base/environment';
import type { ClientOf } from '../base/operation';
import type { LineRange } from '../base/ranges';
import type { Settings } from '../settings/schema';
import type { Tally } from '../usage/tally';
import type { FileAccess, ResolvedPath } from '../workspace/access';
import type { AccessKind } from '../workspace/permissions';
import type { RipgrepOptions } from '../workspace/ripgrep';
import type { changeOperations } from './edits/changeOperations';
import type { cacheOperations } from './files/cacheOperations';
import type { ReadSources } from './files/read';
import type { FileReader } from './files/reader';
import type { CallOrigin } from './heldLines/conversations';
import type { searchOperations } from './search/searchers';

/** Tells the hub what was read and saved, off the path of any reply. */
export interface ReadReporter {
  /** Pass a function for a tally that takes work, such as counting tokens. */
  count: (tally: Tally | (() => Tally), path?: string) => void;
  noteRead: (target: ResolvedPath, hit: boolean) => void;
  /** For a call whose answer depends on what is cached. */
  flushReads: () => Promise<void>;
}

/** What one call on files works with, in the agent's own process. */
export interface FileContext {
  access: FileAccess;
  reader: FileReader;
  sources: ReadSources;
  ripgrep: RipgrepOptions;
  settings: Settings;
  /** The most file text that one reply may carry. */
  maxChars: number;
  origin: CallOrigin;
  reporter: ReadReporter;
  hub: ClientOf<typeof cacheOperations & typeof changeOperations & typeof searchOperations>;
  env: Environment;
  signal: AbortSignal;
  /** Says that the call read or changed a file, so that the agent hears of a collision, and others of the change. */
  touch: (target: ResolvedPath, kind: AccessKind, detail?: { range?: LineRange; textBefore?: string }) => void;
}
