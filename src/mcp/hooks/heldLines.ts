import type { HookEvent } from '../../clients/events';
import { keyOf } from '../../core/cache/heldLines/conversations';
import { tallyClientRead, type DeliveredRead } from '../../core/cache/heldLines/deliveryTracker';
import { noteGlimpse } from '../../core/cache/heldLines/glimpses';
import type { Endpoint } from '../endpoint';
import { inBackground } from '../log';
import type { HookHandler } from './handler';

/** Makes sure that a conversation in which no tool is used is charged for what it carries. */
export const noteConversation: HookHandler = ({ conversations }, event) => void conversations.trackerOf(event);

export const identifyCall: HookHandler<'toolStarting'> = ({ conversations }, { session, agent, call, inPlanMode }) => {
  if (call.ourName) conversations.announce(call.id, { session, agent }, inPlanMode);
};

export const shortenRead: HookHandler<'toolFinished'> = (endpoint, event) => {
  const { file, call } = event;
  if (!file) return undefined;
  const mode = !endpoint.settings().shortenResults ? 'paused' : mayBeReplaced(endpoint, event) ? 'bareOnly' : 'shorten';
  const plan = endpoint.conversations.trackerOf(event).toolFinished(call.id, file, mode);
  return file.kind === 'read' && plan.kind === 'shortened' ? { replacement: file.respond(plan.excerpt) } : undefined;
};

export const confirmBatch: HookHandler<'resultsDelivered'> = (endpoint, event) => {
  const { conversations, reporter } = endpoint;
  const calls = event.calls.map((call) => ({ ...call, path: call.file?.path }));
  const { reads, sawRival } = conversations.trackerOf(event).batchDelivered(calls);
  for (const { job, tool } of sawRival ? calls : []) if (job === 'read') conversations.replacedByOthers.add(tool);
  for (const read of reads) reporter.count(() => tallyClientRead(read), read.event.path);
  if (reads.length > 0) setImmediate(() => inBackground(feedCache(endpoint, event.folder, reads)));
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

async function feedCache({ accessAt, reporter }: Endpoint, folder: string | undefined, reads: DeliveredRead[]) {
  const access = await accessAt(folder);
  for (const { event, plan } of reads) {
    try {
      reporter.noteRead(access.locate(event.path), plan.kind === 'shortened');
    } catch {
      // Secrets and files outside the roots are not cached.
    }
  }
}
