import { existsSync } from 'node:fs';
import type { Environment } from '../core/base/environment';
import { realPathOf } from '../core/base/paths';
import { checkFormat } from '../core/storage/format';
import { findStateFolder } from '../core/storage/stateFolder';
import { loadHistory, type History, type HistoryOptions, type Source } from '../core/usage/historyStore';
import type { ConversationUsage } from '../core/usage/requests';
import { claude } from './claude/descriptor';
import { transcriptsFolder } from './claude/transcripts';
import { clientsWith } from './clients';
import { fromZstd } from './compressedLog';
import type { With } from './descriptor';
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

export const clientOfUsage = ({ client }: ConversationUsage): string => client ?? claude.name;

/** Advice is about Claude Code's settings, so only its conversations bear on it. */
export const ofClaudeCode = (conversations: ConversationUsage[]): ConversationUsage[] =>
  conversations.filter(({ client }) => !client);

const sourceOf = async ({ logs }: With<'logs'>, path: string): Promise<Source> => {
  const reader = await logs.readerOf(path);
  return { path, reader: path.endsWith('.zst') && typeof reader === 'function' ? fromZstd(reader) : reader };
};

/** All the logs that a client has. */
export function sourcesOf(client: With<'logs'>, env: Environment, problems: string[]): Promise<Source[]> {
  const paths = client.logs.paths(env, problems).filter((path) => existsSync(path));
  const files = [...new Set(paths.map(realPathOf))].flatMap((path) => transcriptsIn(path, problems));
  return Promise.all(files.map((path) => sourceOf(client, path)));
}

async function ownSources(env: Environment, problems: string[]): Promise<Source[]> {
  const sources = (await Promise.all(clientsWith('logs').map((client) => sourcesOf(client, env, problems)))).flat();
  // With no client's files at all, it helps to be told where we looked.
  if (sources.length === 0 && !existsSync(transcriptsFolder(env)))
    transcriptsIn(realPathOf(transcriptsFolder(env)), problems);
  return sources;
}

/** Claude Code's start with nothing that tells them. */
function recognise(path: string): Promise<Source> {
  const start = startOf(path);
  return sourceOf(clientsWith('logs').find(({ logs }) => logs.isOurs?.(path, start)) ?? claude, path);
}
