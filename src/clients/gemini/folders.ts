import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { entriesOf, resolveFolder } from '../../core/base/paths';

const userHome = (env: Environment) => resolveFolder(env.GEMINI_CLI_HOME || '~');

export const geminiHome = (env: Environment): string => join(userHome(env), '.gemini');

/** One for each project. Under its macOS sandbox, Gemini CLI keeps them below `.cache`. */
export const chatFolders = (env: Environment): string[] =>
  [geminiHome(env), join(userHome(env), '.cache', '.gemini')]
    .map((home) => join(home, 'tmp'))
    .flatMap((projects) => entriesOf(projects).map(({ name }) => join(projects, name, 'chats')));
