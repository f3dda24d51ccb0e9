import { payloadSchema, type HookOutput, type HookPayload } from '../../clients/claude/hooks';
import { describeError } from '../../core/base/errors';
import { tallyInjected } from '../../core/usage/tally';
import type { Endpoint } from '../endpoint';
import { log } from '../log';
import { askBeforeCollision, reportEdit, warnOfCollisions } from './collisions';
import { confirmBatch, forgetConversation, identifyCall, shortenRead } from './heldLines';
import {
  briefAfterForgetting,
  briefOnResuming,
  continueForMail,
  deliverMail,
  endSubagent,
  followClear,
  nowIdle,
  nowWaiting,
  nowWorking,
} from './bus';
import { countBuiltInCalls, groupSearchOutput, hintAtReuse, recordOutcome } from './shell';

/** No handler may wait for the hub. */
type Handler = (endpoint: Endpoint, payload: HookPayload) => HookOutput | undefined | Promise<HookOutput | undefined>;

/** Makes sure that a conversation in which no tool is used is charged for what it carries. */
const noteConversation: Handler = ({ conversations }, payload) => void conversations.thread(payload);

export const HANDLERS: Record<string, Handler[]> = {
  UserPromptSubmit: [noteConversation, nowWorking, briefOnResuming],
  SubagentStart: [noteConversation],
  PreToolUse: [identifyCall, askBeforeCollision],
  PermissionRequest: [nowWaiting],
  PostToolUse: [shortenRead, groupSearchOutput, reportEdit, recordOutcome, hintAtReuse],
  PostToolUseFailure: [recordOutcome],
  PostToolBatch: [confirmBatch, countBuiltInCalls, nowWorking, warnOfCollisions, briefOnResuming, deliverMail],
  Stop: [continueForMail],
  StopFailure: [nowIdle],
  // No Stop follows an interrupt, but this does.
  Notification: [nowIdle],
  // Any one of these would do for a compaction. There are three so that one hook that is lost does no harm.
  PreCompact: [forgetConversation],
  SessionStart: [forgetConversation, followClear, briefAfterForgetting],
  PostCompact: [forgetConversation],
  SubagentStop: [forgetConversation, endSubagent],
};

/** Answers one of Claude Code's hooks. The answer is empty or JSON; on any failure of ours it is empty. */
export async function runHook(endpoint: Endpoint, given: unknown): Promise<string> {
  try {
    endpoint.conversations.hooksRun = true;
    const payload = payloadSchema.parse(given);
    const handlers = Object.hasOwn(HANDLERS, payload.event) ? HANDLERS[payload.event] : [];
    const answers = await Promise.all((handlers ?? []).map(async (handler) => handler(endpoint, payload)));
    const outputs = answers.filter((answer) => answer !== undefined);
    if (outputs.length === 0) return '';
    const additionalContext = outputs.flatMap((output) => output.additionalContext ?? []).join('\n') || undefined;
    if (additionalContext) endpoint.reporter.count(() => tallyInjected(additionalContext));
    const merged = outputs.reduce((all, output) => ({ ...all, ...output }));
    return JSON.stringify({ hookSpecificOutput: { hookEventName: payload.event, ...merged, additionalContext } });
  } catch (error) {
    // We no longer know what the model has seen.
    endpoint.conversations.forgetAll();
    log(`A hook failed and changed nothing. ${describeError(error)}`);
    return '';
  }
}
