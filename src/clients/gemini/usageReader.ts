import { readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { ignoreMissing } from '../../core/base/errors';
import { ancestorsOf, entriesOf } from '../../core/base/paths';
import type { TranscriptUsage } from '../../core/usage/history';
import type { TranscriptReader, WholeFileReader } from '../../core/usage/historyStore';
import { SOURCES } from '../../core/usage/requests';
import type { Transcript } from '../events';
import { parseJsonLine, UsageLog, type Pending } from '../usageLog';
import { requestRowSchema, rewriteIn, sessionRowSchema } from './chatRows';

const partSchema = z.object({
  text: z.string().optional(),
  functionResponse: z.object({ name: z.string(), response: z.unknown() }).optional(),
});
const paidRowSchema = z.object({ type: z.string(), tokens: z.object({}) });
const userRowSchema = z.object({
  type: z.literal('user'),
  content: z.union([z.array(partSchema), z.string().transform((text): z.output<typeof partSchema>[] => [{ text }])]),
});

interface ReaderState {
  id?: string;
  pending?: Pending;
}

/** The folder of the project whose chats are in `chatsFolder`. */
export function projectOfChats(chatsFolder: string): string {
  return ignoreMissing(() => readFileSync(join(dirname(chatsFolder), '.project_root'), 'utf8').trim()) ?? '';
}

/** A subagent's file is in a folder that has its session's id. */
function openLog(path: string, usage: TranscriptUsage, id: string, pending?: Pending): UsageLog {
  const chats = ancestorsOf(path).find((folder) => basename(folder) === 'chats') ?? dirname(path);
  const ids = dirname(path) === chats ? { session: id, agent: '' } : { session: basename(dirname(path)), agent: id };
  return new UsageLog(usage, { client: 'gemini', ...ids, folder: projectOfChats(chats) }, pending);
}

/** False for a reply whose usage makes no sense. */
function addMessage(log: UsageLog, row: unknown): boolean {
  if (paidRowSchema.safeParse(row).success) {
    const { data: request } = requestRowSchema.safeParse(row);
    if (request) log.addRequest(request);
    return request !== undefined;
  }

  for (const { text = '', functionResponse: result } of userRowSchema.safeParse(row).data?.content ?? []) {
    if (result) log.addResult(result.name, JSON.stringify(result.response ?? '').length);
    else log.addText(/^<\w+_context>/.test(text) ? SOURCES.notes : SOURCES.prompts, text.length);
  }
  return true;
}

export const readChat: TranscriptReader = (path, usage, stored) => {
  let { id } = (stored ?? {}) as ReaderState;
  let log = id === undefined ? undefined : openLog(path, usage, id, (stored as ReaderState).pending);
  return {
    state: (): ReaderState => ({ id, pending: log?.pending }),
    add(line) {
      const row = parseJsonLine(line);
      id ??= sessionRowSchema.safeParse(row).data?.sessionId;
      if (id !== undefined) log ??= openLog(path, usage, id);
      if (rewriteIn(line) === 'compacted') log?.compacted();
      else if (log && !addMessage(log, row)) return false;
      return row !== undefined;
    },
  };
};

export function chatOf(path: string, session: string): Transcript {
  const folder = join(dirname(path), session);
  const subagents = () =>
    entriesOf(folder).flatMap(({ name }) =>
      name.endsWith('.jsonl') ? { agent: basename(name, '.jsonl'), path: join(folder, name) } : [],
    );
  return { path, reader: readChat, subagents };
}

/** Older versions kept a chat as one JSON object. */
export const oldChatReader: WholeFileReader = {
  readWhole(path, usage) {
    const { data: chat } = sessionRowSchema
      .extend({ messages: z.array(z.unknown()) })
      .safeParse(parseJsonLine(readFileSync(path)));
    if (!chat) throw new Error('It is no chat of Gemini CLI.');
    const log = openLog(path, usage, chat.sessionId);
    usage.skippedLines = 0;
    for (const message of chat.messages) if (!addMessage(log, message)) usage.skippedLines++;
  },
};
