import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { entriesOf, resolveFolder } from '../../core/base/paths';

export const geminiHome = (env: Environment): string => join(resolveFolder(env.GEMINI_CLI_HOME || '~'), '.gemini');

/** One for each project. */
export function chatFolders(env: Environment): string[] {
  const projects = join(geminiHome(env), 'tmp');
  return entriesOf(projects).map(({ name }) => join(projects, name, 'chats'));
}
