import type { CallMeta } from '../../clients/client';
import { mergeAnswers, type EventType, type HookAnswer, type HookEvent } from '../../clients/events';
import { describeError } from '../../core/base/errors';
import { tallyInjected } from '../../core/usage/tally';
import type { Endpoint } from '../endpoint';
import { log } from '../log';
import { briefAfterForgetting, briefOnResuming, endHold, noteWork } from './brief';
import {
  continueForMail,
  deliverMail,
  endSubagent,
  followClear,
  noteStep,
  nowIdle,
  nowWaiting,
  nowWorking,
} from './bus';
import { askBeforeCollision, reportEdit, warnOfCollisions } from './collisions';
import type { HookHandlers } from './handler';
import {
  confirmBatch,
  forgetConversation,
  identifyCall,
  noteConversation,
  noteGlimpses,
  shortenRead,
} from './heldLines';
import { countBuiltInCalls, groupSearchOutput, hintAtReuse, recordOutcome } from './shell';
import { checkColdPrompt, followTranscript, noteCommit, reportRequest, suggestClearing } from './usage';

const HANDLERS: HookHandlers = {
  promptSubmitted: [noteConversation, followTranscript, checkColdPrompt, suggestClearing, nowWorking, briefOnResuming],
  requestStarting: [noteConversation, nowWorking],
  requestFinished: [reportRequest],
  subagentStarted: [noteConversation],
  subagentStopped: [forgetConversation, endSubagent, followTranscript],
  toolStarting: [identifyCall, askBeforeCollision],
  permissionRequested: [nowWaiting],
  toolFinished: [shortenRead, noteWork, noteCommit, groupSearchOutput, reportEdit, recordOutcome, hintAtReuse],
  toolFailed: [recordOutcome],
  resultsDelivered: [
    confirmBatch,
    noteGlimpses,
    countBuiltInCalls,
    noteStep,
    nowWorking,
    warnOfCollisions,
    briefOnResuming,
    deliverMail,
    ({ outdated }) => ({ context: outdated.takeNotice() }),
    followTranscript,
  ],
  turnEnding: [endHold, continueForMail, followTranscript],
  idle: [nowIdle, followTranscript],
  compacting: [forgetConversation, followTranscript],
  restarted: [forgetConversation, followClear, briefAfterForgetting],
};

/** The queue speaks for its worker, and counts what that spends. */
const FOR_QUEUED: unknown[] = [
  noteConversation,
  forgetConversation,
  identifyCall,
  shortenRead,
  groupSearchOutput,
  confirmBatch,
  noteGlimpses,
  countBuiltInCalls,
];

/** Answers one of the client's hooks. It never throws, and a handler that does costs only its own answer. */
export async function runHook(
  endpoint: Endpoint,
  payload: unknown,
  { meta, signal, handlers = HANDLERS }: { meta?: CallMeta; signal?: AbortSignal; handlers?: HookHandlers } = {},
): Promise<string> {
  async function attempt<Result>(action: () => Result) {
    try {
      return await action();
    } catch (error) {
      // We no longer know what the model has seen.
      endpoint.conversations.forgetAll();
      log(`A hook failed. ${describeError(error)}`);
      return undefined;
    }
  }

  const answerTo = async <Type extends EventType>(event: HookEvent<Type>) => {
    endpoint.places.note(event);
    endpoint.conversations.noteHook(event);
    const answers: HookAnswer[] = [];
    for (const handler of handlers[event.type]) {
      if (endpoint.env.ORACLE_QUEUED && !FOR_QUEUED.includes(handler)) continue;
      answers.push((await attempt(() => handler(endpoint, event))) ?? {});
      // What is blocked does not happen, and the model would get nothing that a later handler gave it.
      if (answers.at(-1)?.block) break;
    }
    return mergeAnswers(answers);
  };

  endpoint.conversations.hooksRun = true;
  const output = await attempt(async () => {
    // The client has stopped waiting, so any mail in the answer would be lost.
    signal?.throwIfAborted();
    const { events, render } = endpoint.client().parseHook(payload, meta);
    const answers: HookAnswer[] = [];
    for (const event of events) answers.push(await answerTo(event));
    const answer = mergeAnswers(answers);
    const { context } = answer;
    if (context) endpoint.reporter.count(() => tallyInjected(context));
    return render(answer);
  });
  return output ?? '';
}
