import type { HookEvent } from '../../clients/events';
import { keyOf } from '../../core/cache/heldLines/conversations';
import { tallyClientRead } from '../../core/cache/heldLines/deliveryTracker';
import { noteGlimpse } from '../../core/cache/heldLines/glimpses';
import type { Endpoint } from '../endpoint';
import type { HookHandler } from './handler';

/** Makes sure that a conversation in which no tool is used is charged for what it carries. */
export const noteConversation: HookHandler = ({ conversations }, event) => void conversations.trackerOf(event);

export const identifyCall: HookHandler<'toolStarting'> = ({ conversations }, { session, agent, call, inPlanMode }) => {
  if (call.ourName) conversations.announce(call.id, { session, agent }, inPlanMode);
};

export const shortenRead: HookHandler<'toolFinished'> = (endpoint, event) => {
  const { file, call } = event;
  if (!file) return undefined;
  const tracker = endpoint.conversations.trackerOf(event);
  // The client's settings are looked at only where there is something to leave out.
  const mayShorten = file.kind === 'read' && tracker.conversation.has(file.path) && endpoint.settings().shortenResults;
  const mode = !mayShorten ? 'whole' : mayBeReplaced(endpoint, event) ? 'bareOnly' : 'shorten';
  const plan = tracker.toolFinished(call.id, file, mode);
  return file.kind === 'read' && plan.kind === 'shortened' ? { replacement: file.respond(plan.excerpt) } : undefined;
};

export const confirmBatch: HookHandler<'resultsDelivered'> = (endpoint, event) => {
  const { conversations, reporter } = endpoint;
  const calls = event.calls.map((call) => ({ ...call, path: call.file?.path }));
  const { reads, sawRival } = conversations.trackerOf(event).batchDelivered(calls);
  for (const { job, tool } of sawRival ? calls : []) if (job === 'read') conversations.replacedByOthers.add(tool);
  for (const read of reads) {
    reporter.count(() => tallyClientRead(read), read.event.path);
    reporter.noteClientRead(event.folder, read.event.path, read.plan.kind === 'shortened');
  }
};

/** Our own tools' replies were looked at when they were made. */
export const noteGlimpses: HookHandler<'resultsDelivered'> = ({ conversations, settings }, event) => {
  const { conversation } = conversations.trackerOf(event);
  for (const { job, input, text } of event.calls) {
    if (job !== 'grep' && job !== 'run') continue;
    noteGlimpse(
      conversation,
      { request: JSON.stringify(input ?? ''), reply: text, mustQuote: true },
      settings().encoding,
      () => true,
    );
  }
};

export const forgetConversation: HookHandler = ({ conversations, collisions }, event) => {
  collisions.forget(keyOf(event));
  if (event.type === 'restarted' && event.isCleared) conversations.forgetAll();
  else conversations.forget(event);
};

/** If two hooks replace a result the later wins, and the other may be hiding secrets. */
export const mayBeReplaced = (endpoint: Endpoint, { call, folder }: HookEvent<'toolFinished'>): boolean =>
  endpoint.conversations.replacedByOthers.has(call.tool) ||
  endpoint.clientSettings(endpoint.places.baseAt(folder)).hasOtherHookOn(call.tool);
