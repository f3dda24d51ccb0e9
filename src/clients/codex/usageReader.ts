import * as z from 'zod';
import type { TranscriptReader } from '../../core/usage/historyStore';
import { contextOf, SOURCES } from '../../core/usage/requests';
import { modelName, parseJsonLine, timestamp, UsageLog, type Pending } from '../usageLog';
import { requestRowSchema, usageSchema } from './rolloutRows';

const optionalText = z.string().optional().catch(undefined);

export const sessionRowSchema = z.object({
  type: z.literal('session_meta'),
  payload: z.object({
    id: z.string(),
    session_id: optionalText,
    forked_from_id: optionalText,
    cwd: z.string().catch(''),
  }),
});

const rowSchema = z.object({
  type: z.string(),
  timestamp,
  payload: z.object({
    type: optionalText,
    role: optionalText,
    name: optionalText,
    call_id: optionalText,
    model: modelName,
    output: z.unknown().optional(),
    content: z.unknown().optional(),
    info: z.unknown().optional(),
  }),
});

const totalsSchema = z.object({ total_token_usage: usageSchema, last_token_usage: usageSchema });

interface ReaderState {
  thread?: z.output<typeof sessionRowSchema>['payload'];
  /** The thread that the totals began in. A fork's rollout has the first rows of those that it came from. */
  origin?: string;
  model?: string;
  /** Whether this version of Codex logs each request. An older one logs only running totals. */
  hasRecords?: boolean;
  /** The tools of the calls that have no result yet. */
  openCalls?: [string, string | undefined][];
  pending?: Pending;
}

export const readRollout: TranscriptReader = (_path, usage, stored) => {
  const state = (stored ?? {}) as ReaderState;
  const openCalls = new Map(state.openCalls);
  const open = ({ id, session_id: session = id, cwd: folder }: NonNullable<ReaderState['thread']>) =>
    new UsageLog(usage, { client: 'codex', session, agent: session === id ? '' : id, folder }, state.pending);
  let log = state.thread && open(state.thread);

  /** False if they make no sense. */
  function addTotals(to: UsageLog, { timestamp: at, payload }: z.output<typeof rowSchema>): boolean {
    const { data: totals } = totalsSchema.safeParse(payload.info);
    if (!totals) return false;
    const { total_token_usage: total, last_token_usage: last } = totals;
    // The same totals are logged again with each new rate limit, and by a thread that was forked from this one.
    const id = `${state.origin ?? ''} ${contextOf(total) + total.output}`;
    if (contextOf(last) > 0) to.addRequest({ id, at, model: state.model ?? payload.model, ...last });
    return true;
  }

  function addRow(to: UsageLog, { type, payload }: z.output<typeof rowSchema>): void {
    const { call_id: call } = payload;
    if (type === 'turn_context') state.model = payload.model;
    else if (type === 'compacted') to.compacted();
    else if (type !== 'response_item') return;
    else if (call && payload.output === undefined) openCalls.set(call, payload.name);
    else if (call) {
      to.addResult(openCalls.get(call), JSON.stringify(payload.output).length);
      openCalls.delete(call);
    } else if (payload.role && payload.role !== 'assistant') {
      const content = JSON.stringify(payload.content ?? '');
      // Codex sends its own context as the user's too, in a tag or under a heading.
      const isPrompt = payload.role === 'user' && !/"text":"(<|# AGENTS)/.test(content.slice(0, 60));
      to.addText(isPrompt ? SOURCES.prompts : SOURCES.notes, content.length);
    }
  }

  return {
    state: (): ReaderState => ({ ...state, openCalls: [...openCalls], pending: log?.pending }),
    add(line) {
      const value = parseJsonLine(line);
      const { data: row } = rowSchema.safeParse(value);
      const thread = row?.type === 'session_meta' ? sessionRowSchema.safeParse(value).data?.payload : undefined;
      if (thread) {
        state.origin = thread.forked_from_id ?? thread.id;
        log ??= open((state.thread = thread));
      } else if (log && row?.type === 'token_usage_record') {
        const { data: request } = requestRowSchema.safeParse(value);
        state.hasRecords = true;
        if (request) log.addRequest(request);
        return request !== undefined;
      } else if (log && row?.payload.type === 'token_count' && row.payload.info && !state.hasRecords) {
        return addTotals(log, row);
      } else if (log && row) addRow(log, row);
      return value !== undefined;
    },
  };
};
