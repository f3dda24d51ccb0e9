import { existsSync } from 'node:fs';
import type { Environment } from '../core/base/environment';
import { realPathOf } from '../core/base/paths';
import { loadEngine } from '../core/storage/engine';
import { checkFormat } from '../core/storage/format';
import { findStateFolder } from '../core/storage/stateFolder';
import {
  loadHistory,
  type History,
  type HistoryOptions,
  type Source,
  type TranscriptReader,
} from '../core/usage/historyStore';
import type { ConversationUsage } from '../core/usage/requests';
import { formerTranscriptFolders, transcriptsFolder } from './claude/transcripts';
import { readUsage } from './claude/usageReader';
import { rolloutFolders } from './codex/folders';
import { readRollout } from './codex/usageReader';
import { fromZstd } from './compressedLog';
import { chatFolders } from './gemini/folders';
import { oldChatReader, readChat } from './gemini/usageReader';
import { databaseReader } from './opencode/database';
import { databasePaths } from './opencode/folders';
import { placeRemovedWorktrees } from './removedWorktrees';
import { startOf, givenTranscripts, transcriptsIn } from './transcriptFiles';

/** The usage in the `given` transcripts or, with none, in all that the clients have or have had. Only the latter's sums are kept. */
export async function loadClientHistory(
  env: Environment,
  given: string[],
  onProgress?: HistoryOptions['onProgress'],
): Promise<History> {
  const state = findStateFolder(env);
  checkFormat(state);
  const problems: string[] = [];
  const isOwn = given.length === 0;
  const sources = await (isOwn
    ? ownSources(env, problems)
    : Promise.all(givenTranscripts(given, problems).map(recognise)));
  const history = loadHistory({ sources, folder: isOwn ? state.usage : undefined, onProgress });
  placeRemovedWorktrees(history.conversations, state, env);
  return { ...history, problems: [...problems, ...history.problems] };
}

/** Advice is about Claude Code's settings, so only its conversations bear on it. */
export const ofClaudeCode = (conversations: ConversationUsage[]): ConversationUsage[] =>
  conversations.filter(({ client }) => !client);

const lineSource =
  (reader: TranscriptReader) =>
  (path: string): Source => ({ path, reader: path.endsWith('.zst') ? fromZstd(reader) : reader });
const chatSource = (path: string): Source => ({ path, reader: path.endsWith('.json') ? oldChatReader : readChat });
const databaseSource = async (path: string): Promise<Source> => ({
  path,
  reader: databaseReader(await loadEngine(__dirname)),
});

async function ownSources(env: Environment, problems: string[]): Promise<Source[]> {
  const below = (paths: string[]) =>
    [...new Set(paths.filter((path) => existsSync(path)).map(realPathOf))].flatMap((path) =>
      transcriptsIn(path, problems),
    );
  const others = [
    ...below(rolloutFolders(env)).map(lineSource(readRollout)),
    ...below(formerTranscriptFolders(env)).map(lineSource(readUsage)),
    ...below(chatFolders(env)).map(chatSource),
    ...(await Promise.all(below(databasePaths(env, problems)).map(databaseSource))),
  ];
  // With no client's files at all, it helps to be told where we looked.
  const claudes =
    others.length > 0 ? below([transcriptsFolder(env)]) : transcriptsIn(realPathOf(transcriptsFolder(env)), problems);
  return [...claudes.map(lineSource(readUsage)), ...others];
}

/** Tells the client by how its file starts. */
async function recognise(path: string): Promise<Source> {
  const start = startOf(path);
  if (start.startsWith('SQLite format 3')) return databaseSource(path);
  if (path.endsWith('.zst') || /"type":\s*"session_meta"/.test(start)) return lineSource(readRollout)(path);
  const isChat = start.includes('"projectHash"') || /session-\d{4}-.*\.json$/.test(path);
  return isChat ? chatSource(path) : { path, reader: readUsage };
}
