import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

export type Environment = Record<string, string | undefined>;

/** Where everything that we store lives. The old product's files sit beside `root`, in `home`. */
export function stateFolder(home: string) {
  const root = join(home, 'hub');
  return {
    home,
    root,
    format: join(root, 'format.json'),
    settings: join(root, 'settings.json'),
    savings: join(root, 'savings.json'),
    signingKey: join(root, 'signing.key'),
    log: join(root, 'hub.log'),
    owners: join(root, 'owners'),
    bus: join(root, 'bus'),
    rooms: join(root, 'rooms'),
    host: join(root, 'host'),
    unsaved: join(root, 'unsaved.json'),
    changes: join(root, 'changes'),
    runtime: join(root, 'runtime'),
    caches: join(root, 'caches'),
  };
}

export type StateFolder = ReturnType<typeof stateFolder>;

export function findStateFolder(env: Environment): StateFolder {
  return stateFolder(resolve(env.ORACLE_HOME_DIR || join(homedir(), '.oracle')));
}

/** The caches alone can be moved, into a subfolder so that the old products' files there are left alone. */
export function findCacheFolder(env: Environment): string {
  const moved = env.ORACLE_DIR || env.SEMANTIC_CACHE_DIR;
  return moved ? resolve(moved, 'agent-oracle') : findStateFolder(env).caches;
}
