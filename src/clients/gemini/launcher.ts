import { join } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { entriesOf } from '../../core/base/paths';
import { spelling } from '../../core/base/platform';
import type { AgentLauncher, Launch } from '../launcher';
import { startOf } from '../transcriptFiles';
import { chatFolders } from './folders';
import { projectOfChats } from './usageReader';

/** It attaches the file after an `@` even in the middle of a word. */
export const withoutAnyMention = (prompt: string): string => prompt.replace(/(?<!\\)@/g, '\\@');

export const geminiLauncher: AgentLauncher = {
  program: 'gemini',
  sessionVariables: /^GEMINI_(CLI|CLI_IN_SHELL|CLI_NO_RELAUNCH|SESSION_ID|PROJECT_DIR|CWD)$/,

  argsFor(launch, env) {
    const { args, prompt } = launch;
    const isOwnChoice = args.some((arg) => /^(-r|--resume|--session-id)($|=)/.test(arg));
    const session = isOwnChoice ? undefined : latestSessionOf(launch, env);
    const text = withoutAnyMention(prompt(session !== undefined));
    return [text, ...(session ? ['--resume', session] : []), ...args];
  },
};

/** It resumes a session only in the folder in which it began. The names of its chats start with their times. */
function latestSessionOf({ sessions, folder }: Launch, env: Environment): string | undefined {
  const chats = chatFolders(env).find((each) => spelling.foldName(projectOfChats(each)) === spelling.foldName(folder));
  const paths = chats ? entriesOf(chats).flatMap((entry) => (entry.isFile() ? [join(chats, entry.name)] : [])) : [];
  const starts = paths.sort().map((path) => startOf(path));
  return starts.flatMap((start) => sessions.filter((id) => start.includes(`"sessionId":${JSON.stringify(id)}`))).at(-1);
}
