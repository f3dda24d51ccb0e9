import { describeError } from '../../core/errors';
import type { Endpoint } from '../endpoint';
import { log } from '../log';
import { confirmBatch, forgetConversation, identifyCall, shortenRead } from './heldLines';
import { payloadSchema, type HookOutput, type HookPayload } from './payload';

/** A handler is synchronous, so that it cannot wait for the hub. */
type Handler = (endpoint: Endpoint, payload: HookPayload) => HookOutput | undefined;

/** Makes sure that a conversation in which no tool is used is charged for what it carries. */
const noteConversation: Handler = ({ conversations }, payload) => void conversations.thread(payload);

export const HANDLERS: Record<string, Handler[]> = {
  UserPromptSubmit: [noteConversation],
  SubagentStart: [noteConversation],
  PreToolUse: [identifyCall],
  PostToolUse: [shortenRead],
  PostToolBatch: [confirmBatch],
  // Any one of these would do for a compaction. There are three so that one hook that is lost does no harm.
  PreCompact: [forgetConversation],
  SessionStart: [forgetConversation],
  PostCompact: [forgetConversation],
  SubagentStop: [forgetConversation],
};

/** Answers one of Claude Code's hooks. The answer is empty or JSON; on any failure of ours it is empty. */
export function runHook(endpoint: Endpoint, given: unknown): string {
  try {
    endpoint.conversations.hooksRun = true;
    const payload = payloadSchema.parse(given);
    const handlers = Object.hasOwn(HANDLERS, payload.event) ? HANDLERS[payload.event] : [];
    const outputs = handlers?.flatMap((handler) => handler(endpoint, payload) ?? []) ?? [];
    if (outputs.length === 0) return '';
    const additionalContext = outputs.flatMap((output) => output.additionalContext ?? []).join('\n') || undefined;
    const merged = outputs.reduce((all, output) => ({ ...all, ...output }));
    return JSON.stringify({ hookSpecificOutput: { hookEventName: payload.event, ...merged, additionalContext } });
  } catch (error) {
    // We no longer know what the model has seen.
    endpoint.conversations.forgetAll();
    log(`A hook failed and changed nothing. ${describeError(error)}`);
    return '';
  }
}
