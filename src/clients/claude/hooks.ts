import * as z from 'zod';
import { isInside, slashPath } from '../../core/base/paths';
import type { AgentClient } from '../client';
import { eventsAt, type Happening, type HookAnswer, type ToolOutcome, type ToolUse } from '../events';
import { describePermission, quoteRequest } from '../callWords';
import { transcriptOf } from './liveTranscripts';
import { commandOf, isSearchCall, isShell, parseSearchResult } from './searchResults';
import { TOOL_PREFIX } from './settings';
import { parseFileCall, parseFileEvent } from './toolResults';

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

/** The fields that hookEvents.json asks for. */
const payloadSchema = z.object({
  event: text,
  session: z.string().min(1),
  agent: text,
  cwd: text,
  transcript: text,
  prompt: text,
  mode: text,
  source: text,
  tool: text,
  id: text,
  input: json,
  response: json,
  calls: json,
  error: text,
  duration: text,
});

type Payload = z.output<typeof payloadSchema>;

const ranToItsEnd = z.object({ interrupted: z.literal(false).optional(), backgroundTaskId: z.undefined().optional() });

/** Claude Code wraps what it submits itself in a tag, such as <task-notification>. */
const OWN_PROMPT = /^\s*<[a-z]+([-_][a-z]+)+[\s>]/;

/** What tells one call from another, among the arguments of the tools that ask most often. */
const subjectSchema = z
  .object({ command: z.string(), url: z.string(), questions: z.array(z.object({ question: z.string() })) })
  .partial()
  .catch({});

/** Our event for each of Claude Code's. */
export const EVENTS: Record<string, (payload: Payload) => Happening> = {
  UserPromptSubmit: ({ prompt }) => ({
    type: 'promptSubmitted',
    typedText: OWN_PROMPT.test(prompt) ? undefined : prompt,
  }),
  SubagentStart: () => ({ type: 'subagentStarted' }),
  SubagentStop: () => ({ type: 'subagentStopped' }),
  PreToolUse: (payload) => ({ type: 'toolStarting', call: toolUseOf(payload), inPlanMode: payload.mode === 'plan' }),
  PermissionRequest: (payload) => ({ type: 'permissionRequested', request: describeRequest(payload) }),
  PostToolUse: (payload) => ({
    type: 'toolFinished',
    call: toolUseOf(payload),
    file: parseFileEvent(payload.tool, payload.input, payload.response, payload.cwd),
    search: parseSearchResult(payload.tool, payload.input, payload.response),
    shell: shellRunOf(payload, ranToItsEnd.safeParse(payload.response).success ? '0' : undefined),
  }),
  PostToolUseFailure: (payload) => ({
    type: 'toolFailed',
    call: toolUseOf(payload),
    shell: shellRunOf(payload, /^Exit code (\d+)/.exec(payload.error)?.[1]),
  }),
  PostToolBatch: ({ calls, cwd }) => ({
    type: 'resultsDelivered',
    calls: batchSchema.parse(calls).map((call) => ({
      ...toolUseOf({ id: call.tool_use_id, tool: call.tool_name, input: call.tool_input, cwd }),
      text: call.tool_response,
    })),
  }),
  Stop: () => ({ type: 'turnEnding' }),
  StopFailure: () => ({ type: 'idle' }),
  Notification: () => ({ type: 'idle' }),
  // Any one of these would do for a compaction. There are three so that one hook that is lost does no harm.
  PreCompact: () => ({ type: 'compacting' }),
  SessionStart: ({ source }) => ({ type: 'restarted', isCleared: source === 'clear' }),
  PostCompact: () => ({ type: 'compacting' }),
};

export const parseHook: AgentClient['parseHook'] = (given) => {
  const payload = payloadSchema.parse(given);
  const { event: name, session, agent, cwd } = payload;
  const details = Object.hasOwn(EVENTS, name) ? EVENTS[name]?.(payload) : undefined;
  const transcript = payload.transcript ? transcriptOf(payload.transcript, agent) : undefined;
  return {
    events: eventsAt({ session, agent, folder: cwd || undefined, transcript }, details ? [details] : []),
    render: (answer) => renderAnswer(name, answer),
  };
};

function toolUseOf({ id, tool, input, cwd }: Pick<Payload, 'id' | 'tool' | 'input' | 'cwd'>): ToolUse {
  const path = parseFileCall(tool, input, cwd)?.path;
  return {
    id,
    tool,
    input,
    ourName: tool.startsWith(TOOL_PREFIX) ? tool.slice(TOOL_PREFIX.length) : undefined,
    file: path ? { path, kind: tool === 'Read' ? 'read' : 'change' } : undefined,
    job: tool === 'Read' ? 'read' : isSearchCall(tool, input) ? 'grep' : isShell(tool) ? 'run' : undefined,
  };
}

function describeRequest({ tool, input, cwd }: Payload): string | undefined {
  const { command, url, questions } = subjectSchema.parse(input);
  const path = parseFileCall(tool, input, cwd)?.path;
  if (questions?.[0]) return quoteRequest(questions[0].question);
  return describePermission(tool, command ?? url ?? (path && isInside(path, cwd) ? slashPath(cwd, path) : path));
}

const shellRunOf = ({ tool, input, duration }: Payload, exitCode: string | undefined): ToolOutcome['shell'] =>
  isShell(tool)
    ? {
        command: commandOf(input),
        exitCode: exitCode ? Number(exitCode) : undefined,
        durationMs: Number(duration) || 0,
      }
    : undefined;

export function renderAnswer(hookEventName: string, answer: HookAnswer): string {
  if (!Object.values(answer).some(Boolean)) return '';
  const { context, notice, block, ask, replacement } = answer;
  const isBeforeCall = hookEventName === 'PreToolUse';
  const reason = isBeforeCall ? (block ?? ask) : undefined;
  const specific = {
    updatedToolOutput: replacement,
    additionalContext: context || undefined,
    ...(reason && { permissionDecision: block ? 'deny' : 'ask', permissionDecisionReason: reason }),
  };
  return JSON.stringify({
    systemMessage: notice,
    ...(block && !isBeforeCall && { decision: 'block', reason: block }),
    ...(Object.values(specific).some(Boolean) && { hookSpecificOutput: { hookEventName, ...specific } }),
  });
}
