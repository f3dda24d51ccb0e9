import type * as z from 'zod';
import type { CallOrigin } from '../core/cache/heldLines/conversations';
import type { Settings } from '../core/settings/schema';
import type { AccessKind, ResolvedPath } from '../core/workspace/access';
import type { Endpoint } from './endpoint';

export interface Reply {
  /** Compact, for a model. */
  text: string;
  /** The same for programs, sent only where structured content is on. */
  data: object;
  image?: { data: string; mimeType: string };
  /** For a call that failed, but has more to report than an error's fields. */
  isError?: boolean;
}

export interface ToolCall extends Endpoint {
  origin: CallOrigin;
  signal: AbortSignal;
  progress: (done: number, total: number) => void;
  /** Says that the call read or changed a file, so that the agent hears of a collision, and others of the change. */
  touch: (target: ResolvedPath, purpose: AccessKind) => void;
}

export interface Tool<Schema extends z.ZodObject = z.ZodObject> {
  name: string;
  group: Settings['toolGroups'][number];
  /** Every word costs each user tokens. */
  description: string;
  /** More for the reference in the docs, where words are free. */
  details?: string;
  input: Schema;
  /** `changesFiles` and `runsCommands` are refused in plan mode, and never covered by setup's allow rule. */
  effect: 'reads' | 'changesBus' | 'changesCache' | 'changesFiles' | 'runsCommands';
  /** Whether its replies may be longer than a client would pass on by default. */
  long?: boolean;
  run(call: ToolCall, input: z.output<Schema>): Reply | Promise<Reply>;
}

export const defineTool = <Schema extends z.ZodObject>(tool: Tool<Schema>): Tool => tool;

export const hasSideEffects = ({ effect }: Tool): boolean => effect === 'changesFiles' || effect === 'runsCommands';

/** Declared to Claude Code as `anthropic/maxResultSizeChars`. A longer reply would reach the model cut. */
export const MAX_REPLY_CHARS = 500_000;

/** A tool that lists an output schema must send what it describes. */
export const isStructured = (settings: Settings): boolean => settings.structuredContent || settings.publishOutputSchema;

/** The most file text that one reply may carry. */
export function contentBudget(settings: Settings): number {
  const { maxResponseTokens } = settings;
  // JSON escapes can double the text.
  const room = (MAX_REPLY_CHARS - 20_000) / (isStructured(settings) ? 2.2 : 1);
  return Math.floor(maxResponseTokens > 0 ? Math.min(room, maxResponseTokens * 3) : room);
}
