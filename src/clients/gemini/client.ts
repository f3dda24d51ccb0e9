import * as z from 'zod';
import { mainOrUnknown, plainClient, type AgentClient } from '../client';
import { eventsAt, type Happening, type HookAnswer } from '../events';
import { RewriteWatch } from '../rewriteWatch';
import { quoteRequest } from '../callWords';
import { afterCall, hookSchema, textIn, type ToolKinds } from '../toolEvents';
import { rewriteIn } from './chatRows';
import { geminiRules } from './permissions';
import { chatOf } from './usageReader';

const TOOLS: ToolKinds = {
  read_file: 'read',
  replace: 'change',
  write_file: 'change',
  grep_search: 'grep',
  run_shell_command: 'run',
};

export const SUBAGENT_TOOL = 'invoke_agent';

const payloadSchema = hookSchema.extend({
  transcript_path: z.string().default(''),
  source: z.string().optional(),
  message: z.string().optional(),
  tool_response: z.object({ llmContent: z.unknown().optional(), error: z.unknown().optional() }).catch({}),
});

/**
 * Its hooks do not say which conversation they are of, so while a subagent runs, all are taken for that one's. Its hook for
 * compacting runs before every request, so a compaction is seen in the transcript instead.
 */
export function createGemini(): AgentClient {
  const rewrites = new RewriteWatch(rewriteIn);
  let subagents = 0;

  function happeningsOf(payload: z.output<typeof payloadSchema>): Happening[] {
    const { tool_name: tool, tool_input: input } = payload;
    switch (payload.hook_event_name) {
      case 'SessionStart':
        return payload.source === 'clear' ? [{ type: 'restarted', isCleared: true }] : [];
      case 'BeforeAgent':
        subagents = 0;
        return [...rewrites.take(), { type: 'promptSubmitted' }];
      case 'Notification':
        return [{ type: 'permissionRequested', request: quoteRequest(payload.message ?? '') }];
      case 'BeforeTool':
        subagents += Number(tool === SUBAGENT_TOOL);
        return [];
      case 'AfterTool': {
        if (tool === SUBAGENT_TOOL) subagents = Math.max(0, subagents - 1);
        // The model is then shown only the error, and nothing that we add.
        if (payload.tool_response.error) return [{ type: 'requestStarting' }];
        const call = { tool, input, text: textIn(payload.tool_response.llmContent) };
        return [...(subagents > 0 ? [] : rewrites.take()), ...afterCall(TOOLS, call, payload.cwd)];
      }
      case 'AfterAgent':
        subagents = 0;
        return [{ type: 'turnEnding' }];
      default:
        return [];
    }
  }

  return {
    ...plainClient,
    rulesAt: geminiRules,
    needsRelay: true,
    callerOf: () => mainOrUnknown(subagents === 0 && !rewrites.isPending()),
    parseHook(given) {
      const payload = payloadSchema.parse(given);
      const { hook_event_name: name, session_id: session, cwd: folder, transcript_path: path } = payload;
      if (subagents === 0) rewrites.watch(path);
      const happenings = happeningsOf(payload);
      const transcript = path ? chatOf(path, session) : undefined;
      const conversation = subagents > 0 ? { agent: SUBAGENT_TOOL } : { agent: '', transcript };
      return {
        events: eventsAt({ session, folder, ...conversation }, happenings),
        render: (answer) => renderAnswer(name, answer),
      };
    },
  };
}

function renderAnswer(hookEventName: string, { context }: HookAnswer): string {
  if (!context) return '';
  // A reply that is denied stays, and the reason is the next prompt.
  if (hookEventName === 'AfterAgent') return JSON.stringify({ decision: 'deny', reason: context });
  return JSON.stringify({ hookSpecificOutput: { hookEventName, additionalContext: context } });
}
