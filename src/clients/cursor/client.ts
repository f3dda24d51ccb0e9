// Written from Cursor's documentation, and never run with Cursor.
import * as z from 'zod';
import { plainClient, type AgentClient } from '../client';
import { eventsAt, type Happening } from '../events';
import { withoutMentions } from '../launcher';
import { ignoreFileRule } from '../rules';
import { afterCall, textIn, type ToolKinds } from '../toolEvents';

const TOOLS: ToolKinds = { Read: 'read', Write: 'change', Delete: 'change', Grep: 'grep', Shell: 'run' };

const payloadSchema = z.object({
  hook_event_name: z.string(),
  conversation_id: z.string().min(1),
  workspace_roots: z.array(z.string()),
  status: z.string().optional(),
  tool_name: z.string().default(''),
  tool_input: z.unknown().optional(),
  tool_output: z.unknown().optional(),
});

function happeningsOf(payload: z.output<typeof payloadSchema>, folder = '.'): Happening[] {
  switch (payload.hook_event_name) {
    case 'beforeSubmitPrompt':
      return [{ type: 'requestStarting' }];
    case 'postToolUse': {
      const call = { tool: payload.tool_name, input: payload.tool_input, text: textIn(payload.tool_output) };
      // Cursor's users have reported that the context of this hook does not always reach the model.
      return afterCall(TOOLS, call, folder).map((happening) => ({ ...happening, mayDropContext: true }));
    }
    case 'stop':
      return [{ type: payload.status === 'completed' ? 'turnEnding' : 'idle' }];
    default:
      return [];
  }
}

/** All the chats of a window share our server, so none can be said to hold anything. */
export const cursorClient: AgentClient = {
  ...plainClient,
  rulesAt: (_, folder) => ignoreFileRule(['.cursorignore'], folder),
  needsRelay: 'byFolder',
  callerOf: () => ({ kind: 'unknown' }),
  parseHook(given) {
    const payload = payloadSchema.parse(given);
    const [folder] = payload.workspace_roots;
    return {
      events: eventsAt({ session: payload.conversation_id, agent: '', folder }, happeningsOf(payload, folder)),
      render({ context }) {
        if (payload.hook_event_name === 'beforeSubmitPrompt') return JSON.stringify({ continue: true });
        if (!context) return '';
        const isStop = payload.hook_event_name === 'stop';
        return JSON.stringify(
          isStop ? { followup_message: withoutMentions(context) } : { additional_context: context },
        );
      },
    };
  },
};
