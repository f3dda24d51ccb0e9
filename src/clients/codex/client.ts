import * as z from 'zod';
import { renderAnswer } from '../claude/hooks';
import { mainOrUnknown, plainClient, type AgentClient } from '../client';
import { eventsAt, type Happening, type HookAnswer } from '../events';
import { RewriteWatch } from '../rewriteWatch';
import { describePermission } from '../callWords';
import { afterCall, hookSchema, textIn, type ToolKinds } from '../toolEvents';
import { rolloutOf } from './liveRollouts';
import { codexRules } from './permissions';
import { rewriteIn } from './rolloutRows';

const TOOLS: ToolKinds = { Bash: 'run', apply_patch: 'change' };

/** The fields that `setup.ts` asks for. */
const payloadSchema = hookSchema.extend({ transcript_path: z.string().nullish(), source: z.string().optional() });

const commandSchema = z.object({ command: z.string().optional() }).catch({});

function happeningsOf(payload: z.output<typeof payloadSchema>): Happening[] {
  const { tool_name: tool, tool_input: input } = payload;
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return [{ type: 'promptSubmitted' }];
    case 'PermissionRequest':
      return [{ type: 'permissionRequested', request: describePermission(tool, commandSchema.parse(input).command) }];
    case 'PostToolUse':
      return afterCall(TOOLS, { tool, input, text: textIn(payload.tool_response) }, payload.cwd);
    case 'PreCompact':
      return [{ type: 'compacting' }];
    case 'SessionStart':
      return [{ type: 'restarted', isCleared: payload.source === 'clear' }];
    case 'Stop':
      return [{ type: 'turnEnding' }];
    case 'Interrupt':
      return [{ type: 'idle' }];
    default:
      return [];
  }
}

/** Its hooks call our `hook` tool, and have Claude Code's shape. A subagent is a thread whose id is not its session's. */
export function createCodex(): AgentClient {
  const rewrites = new RewriteWatch(rewriteIn);
  return {
    ...plainClient,
    rulesAt: codexRules,
    callerOf: ({ threadId, sessionId = threadId }) => mainOrUnknown(threadId === sessionId && !rewrites.isPending()),

    parseHook(given, { threadId } = {}) {
      const payload = payloadSchema.parse(given);
      const { hook_event_name: name, session_id: session, cwd: folder, transcript_path: path } = payload;
      // Only a block continues a turn.
      const render = (answer: HookAnswer) => renderAnswer(name, name === 'Stop' ? { block: answer.context } : answer);
      if ((threadId ?? session) !== session) return { events: [], render };
      rewrites.watch(path ?? '');
      const source = { session, agent: '', folder, transcript: path ? rolloutOf(path, session) : undefined };
      return { events: eventsAt(source, [...rewrites.take(), ...happeningsOf(payload)]), render };
    },
  };
}
