// VS Code's own chat. Written from its documentation, and never run with a chat.
import type * as z from 'zod';
import { plainClient, type AgentClient } from '../client';
import { eventsAt, type Happening } from '../events';
import { afterCall, hookSchema, textIn, type ToolKinds } from '../toolEvents';

const TOOLS: ToolKinds = {
  read_file: 'read',
  create_file: 'change',
  replace_string_in_file: 'change',
  multi_replace_string_in_file: 'change',
  insert_edit_into_file: 'change',
  apply_patch: 'change',
  grep_search: 'grep',
  run_in_terminal: 'run',
};

const payloadSchema = hookSchema.partial({ cwd: true });

/** All the chats of a window share our server, so none can be said to hold anything. */
export function createVsCodeChat(): AgentClient {
  /** A tool's hook does not say whose call it was, so mail waits until no subagent runs. */
  let subagents = 0;

  function happeningsOf(payload: z.output<typeof payloadSchema>): Happening[] {
    const { hook_event_name: name, tool_name: tool, tool_input: input, cwd = '.' } = payload;
    if (name === 'PostToolUse') return afterCall(TOOLS, { tool, input, text: textIn(payload.tool_response) }, cwd);
    if (name === 'SubagentStart') subagents++;
    else if (name === 'SubagentStop') subagents = Math.max(0, subagents - 1);
    else subagents = 0;
    if (name === 'UserPromptSubmit') return [{ type: 'requestStarting' }];
    return name === 'Stop' ? [{ type: 'turnEnding' }] : [];
  }

  return {
    ...plainClient,
    needsRelay: true,
    callerOf: () => ({ kind: 'unknown' }),
    parseHook(given) {
      const payload = payloadSchema.parse(given);
      const { hook_event_name: hookEventName, session_id: session, cwd: folder } = payload;
      const happenings = happeningsOf(payload);
      return {
        events: eventsAt({ session, agent: subagents > 0 ? 'subagent' : '', folder }, happenings),
        render({ context }) {
          const output =
            hookEventName === 'Stop' ? { decision: 'block', reason: context } : { additionalContext: context };
          return context ? JSON.stringify({ hookSpecificOutput: { hookEventName, ...output } }) : '';
        },
      };
    },
  };
}
