import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { resolveFolder } from '../../core/base/paths';

export const codexHome = (env: Environment): string => resolveFolder(env.CODEX_HOME || '~/.codex');

export const rolloutFolders = (env: Environment): string[] =>
  ['sessions', 'archived_sessions'].map((name) => join(codexHome(env), name));
