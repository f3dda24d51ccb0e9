import * as z from 'zod';
import type { DeliveredCall } from '../../core/cache/heldLines/deliveryTracker';

// An mcp_tool hook passes every field as a string: objects as JSON, and a missing one as "".
const text = z.string().default('');
const json = z
  .unknown()
  .optional()
  .transform((value): unknown => (typeof value === 'string' ? JSON.parse(value || 'null') : value));

const renderedSchema = z.union([
  z.string(),
  z.array(z.object({ text })).transform((blocks) => blocks.map((block) => block.text).join('\n')),
]);
const batchSchema = z.array(
  z.object({
    tool_use_id: z.string(),
    tool_name: z.string(),
    tool_input: z.unknown(),
    tool_response: renderedSchema.catch(''),
  }),
);

const deliveredCalls = (calls: unknown): DeliveredCall[] =>
  batchSchema
    .parse(calls)
    .map((call) => ({ id: call.tool_use_id, tool: call.tool_name, input: call.tool_input, text: call.tool_response }));

/** The fields that hooks/events.json asks for. */
export const payloadSchema = z
  .object({
    event: text,
    session: z.string().min(1),
    agent: text,
    cwd: text,
    mode: text,
    source: text,
    tool: text,
    id: text,
    input: json,
    response: json,
    calls: json,
    error: text,
    duration: text,
  })
  .transform((payload) => ({
    ...payload,
    calls: payload.event === 'PostToolBatch' ? deliveredCalls(payload.calls) : [],
  }));

export type HookPayload = z.output<typeof payloadSchema>;

/** The `hookSpecificOutput` of a reply. */
export interface HookOutput {
  updatedToolOutput?: unknown;
  additionalContext?: string;
  /** Never "allow": we approve nothing. */
  permissionDecision?: 'ask';
  permissionDecisionReason?: string;
}

/** With nothing to say, a hook adds nothing at all. */
export const adding = (additionalContext: string | undefined): HookOutput | undefined =>
  additionalContext ? { additionalContext } : undefined;
