import { statSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreMissing } from '../base/errors';
import { entriesOf } from '../base/paths';
import { cacheParts, type StateFolder } from './stateFolder';

export interface StoredKind {
  kind: string;
  description: string;
  files: number;
  bytes: number;
}

/** All that is in the state folder and the caches. A file counts under the deepest path that has a kind. */
export function measureStored(state: StateFolder, cacheFolder: string): StoredKind[] {
  const { runs, working } = cacheParts(cacheFolder);
  const kinds: [kind: string, description: string, ...paths: string[]][] = [
    ['bus', 'messages, tasks and agents', state.bus],
    ['rooms', 'copies of rooms', state.rooms],
    ['host', 'the rooms hosted here', state.host],
    ['files', 'cached files', cacheFolder, state.caches],
    ['runs', "commands' results and output", runs],
    ['working', "conversations' working sets", working],
    ['changes', 'the latest file changes', state.changes],
    ['queue', "workers' logs", state.workerLogs],
    ['kept', 'files of removed worktrees', state.kept],
    ['usage', 'cost and savings', state.usage, state.books, state.spending, state.savings, state.holds],
    ['runtime', 'our own programs', state.runtime],
    ['logs', "the hub's log", state.log, `${state.log}.old`],
    ['other', 'settings, keys and the rest', state.root],
  ];
  const named = new Set(kinds.flatMap(([, , ...paths]) => paths));
  const sizesIn = (path: string): number[] => {
    const stats = ignoreMissing(() => statSync(path));
    if (!stats?.isDirectory()) return stats?.isFile() ? [stats.size] : [];
    const entries = entriesOf(path).filter((entry) => !entry.isSymbolicLink());
    return entries.map(({ name }) => join(path, name)).flatMap((below) => (named.has(below) ? [] : sizesIn(below)));
  };
  return kinds.map(([kind, description, ...paths]) => {
    const sizes = [...new Set(paths)].flatMap(sizesIn);
    return { kind, description, files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
  });
}
