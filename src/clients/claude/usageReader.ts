import { basename } from 'node:path';
import type { TranscriptReader } from '../../core/usage/historyStore';
import {
  raiseUsage,
  SOURCES,
  titleOf,
  toolNameOf,
  type ApiRequest,
  type ConversationUsage,
} from '../../core/usage/requests';
import { projectOfFolder } from '../transcriptFiles';
import { openingOf } from './openingRows';
import {
  asidesOf,
  measureResult,
  objectOf,
  objectsOf,
  parseRow,
  requestOf,
  runOf,
  textOf,
  type TranscriptRow,
} from './transcriptRows';
import { markCall, markCompaction, markRequest, markResult, type CallKind, type WorkMarks } from './workMarks';

/** What has entered a conversation since its last request. */
interface Pending extends WorkMarks {
  added: Record<string, number>;
  after?: ApiRequest['after'];
}

interface ReaderState {
  /** By conversation. */
  pendings: [string, Pending][];
  /** The calls that have no result yet, by id. */
  openCalls: [string, { conversation: string; tool: string; kind?: CallKind }][];
  /** The person has named it, so the client's own title no longer counts. */
  isNamed?: boolean;
}

/** A picture costs about as much as this much text. */
const IMAGE_CHARS = 5000;
const MIN_UNPARSED_BYTES = 1500;
const RESOURCE_MENTION = /(?<!\S)@([\w.-]{1,100}):[a-z][\w+.-]{0,50}:/gi;
const CLOSING_BRACE = 0x7d;
/** Copies of what was sent, which are most of a recent client's transcript and tell us nothing new. */
const UNNEEDED = /^\{"type":"api-request(-blob)?"|"attachment":\{"type":"prompt_snapshot"/;

/** Turns a transcript's lines into requests, each with the sizes of what led up to it. */
export const readUsage: TranscriptReader = (path, usage, state) => {
  const pendings = new Map((state as ReaderState | undefined)?.pendings);
  const openCalls = new Map((state as ReaderState | undefined)?.openCalls);
  const byId = new Map(
    usage.conversations.flatMap(({ requests }) => requests.map((request) => [request.id, request] as const)),
  );
  let isNamed = (state as ReaderState | undefined)?.isNamed;
  let lastAt = usage.createdAt;

  function conversationOf({ session, agent, folder }: TranscriptRow, isAside?: true): ConversationUsage {
    let conversation = usage.conversations.findLast(
      (other) => other.session === session && other.agent === agent && other.isAside === isAside,
    );
    if (!conversation)
      usage.conversations.push((conversation = { session, agent, folder: '', project: '', requests: [], isAside }));
    if (folder && !conversation.folder) Object.assign(conversation, { folder, project: projectOfFolder(folder) });
    return conversation;
  }

  function addResult(callId: string, chars: number, isError: () => boolean): void {
    const { conversation = '', tool = '', kind } = openCalls.get(callId) ?? {};
    const pending = pendings.get(conversation);
    if (pending) pending.added[tool] = (pending.added[tool] ?? 0) + chars;
    if (pending && kind && !isError()) markResult(pending, kind, chars);
    openCalls.delete(callId);
  }

  function addRow(row: TranscriptRow): void {
    const key = `${row.session}/${row.agent}`;
    const pending = pendings.get(key) ?? { added: {} };
    pendings.set(key, pending);
    const add = (source: string, chars: number) => (pending.added[source] = (pending.added[source] ?? 0) + chars);

    const found = requestOf(row);
    const earlier = found?.id ? byId.get(found.id) : undefined;
    if (found && earlier) raiseUsage(earlier, found);
    else if (found) {
      const { requests } = conversationOf(row);
      found.id ||= `${key} ${requests.length}`;
      found.after = pending.after;
      found.added = pending.added;
      markRequest(pending, found);
      byId.set(found.id, found);
      requests.push(found);
      pending.added = {};
      pending.after = undefined;
    }

    for (const aside of found ? asidesOf(row, found) : []) {
      const known = byId.get(aside.id);
      if (known) raiseUsage(known, aside);
      else conversationOf(row, true).requests.push(aside);
      byId.set(aside.id, known ?? aside);
    }
    const ended = usage.runs.at(-1);
    if (ended && found && !earlier) ended.resumedAt ??= found.at;

    if (row.isCompaction) {
      pending.added = {};
      pending.after = 'compaction';
      markCompaction(pending);
    }
    const title = titleOf(row.type === 'custom-title' ? row.raw.customTitle : !isNamed && row.raw.aiTitle);
    if (title) conversationOf(row).title = title;
    if (title && row.type === 'custom-title') isNamed = true;
    const opening = openingOf(row);
    if (opening) Object.assign((conversationOf(row).opening ??= {}), opening);
    if (row.type === 'attachment')
      add(SOURCES.notes, charsOf(row.raw.rendered ?? objectOf(row.raw.attachment).content));
    for (const block of row.type === 'assistant' || row.type === 'user' ? row.blocks : []) {
      if (block.type === 'tool_use') {
        const tool = toolNameOf(block.name);
        const skill = tool === 'Skill' ? textOf(objectOf(block.input).skill).replace(/^\//, '') : '';
        openCalls.set(textOf(block.id), {
          conversation: key,
          tool,
          kind: markCall(pending, tool, objectOf(block.input)),
        });
        add(SOURCES.replies, JSON.stringify(block.input ?? '').length);
        noteCall(earlier ?? found, skill ? `Skill:${toolNameOf(skill)}` : tool);
      } else if (block.type === 'tool_result') {
        addResult(textOf(block.tool_use_id), charsOf(block.content), () => block.is_error === true);
      } else if (row.type === 'assistant') add(SOURCES.replies, charsOf([block]));
      else if (row.isCompaction) add(SOURCES.summary, charsOf([block]));
      else {
        add(row.raw.isMeta ? SOURCES.notes : SOURCES.prompts, charsOf([block]));
        if (!row.raw.isMeta) pending.after ??= 'prompt';
        // A skill that the person calls by its slash command is used too.
        const command = /<command-name>\/([\w:.-]{1,100})</.exec(textOf(block.text).slice(0, 500))?.[1];
        if (command) Object.assign((conversationOf(row).opening ??= {}), { [`command:${command}`]: 0 });
        if (command === 'clear' && conversationOf(row).requests.length === 0) conversationOf(row).followsClear = true;
        // So is a server whose resource they mention, as if by one of its commands.
        for (const [, server = ''] of textOf(block.text).matchAll(RESOURCE_MENTION))
          (conversationOf(row).opening ??= {})[`command:mcp__${server.replaceAll('.', '_')}__resource`] = 0;
      }
    }
  }

  return {
    state: (): ReaderState => ({ pendings: [...pendings], openCalls: [...openCalls], isNamed }),
    add(line) {
      const mayPassOver = line.length > MIN_UNPARSED_BYTES && line.at(-1) === CLOSING_BRACE;
      const result = mayPassOver ? measureResult(line) : undefined;
      if (result) addResult(result.callId, result.bytes, () => line.includes('"is_error":true'));
      if (result ?? (mayPassOver && UNNEEDED.test(line.toString('latin1', 0, 200)))) return true;
      const row = parseRow(line);
      if (!row) return row === null;
      row.session ||= basename(path, '.jsonl');
      lastAt = row.at = Number.isNaN(row.at) ? lastAt : row.at;
      const run = runOf(row);
      if (run) usage.runs = [...usage.runs.filter(({ startedAt }) => startedAt !== run.startedAt), run];
      else addRow(row);
      return true;
    },
  };
};

function noteCall(request: ApiRequest | undefined, name: string): void {
  if (request && !request.calls?.includes(name)) (request.calls ??= []).push(name);
}

function charsOf(content: unknown): number {
  if (typeof content === 'string') return content.length;
  const charsOfBlock = (block: Record<string, unknown>) =>
    block.type === 'image' ? IMAGE_CHARS : textOf(block.text ?? block.thinking ?? block.content).length;
  return objectsOf(content).reduce((sum, block) => sum + charsOfBlock(block), 0);
}
