import { describeUse } from '../../clients/callWords';
import type { HookHandler } from './handler';

export const nowWorking: HookHandler = ({ presence, identity }, event) => {
  identity.setRunning(event.agent, true);
  presence.set(event, 'working');
};

export const noteStep: HookHandler<'resultsDelivered'> = ({ presence }, { calls, agent }) => {
  const call = calls.at(-1);
  if (call && !agent) presence.noteStep(describeUse('done', call.ourName ?? call.tool, call.input));
};

export const nowWaiting: HookHandler<'permissionRequested'> = ({ presence }, event) => {
  presence.set(event, 'waiting', event.request);
};

export const nowIdle: HookHandler = ({ presence }, event) => {
  presence.set(event, 'idle');
};

/** Clearing starts a new session in the same process, which keeps its name. */
export const followClear: HookHandler<'restarted'> = (endpoint, event) =>
  event.isCleared ? nowIdle(endpoint, event) : undefined;

export const endSubagent: HookHandler = ({ identity, presence }, event) => {
  identity.setRunning(event.agent, false);
  if (event.agent) presence.set(event, 'working');
};

export const deliverMail: HookHandler<'resultsDelivered'> = ({ mailbox }, { agent, mayDropContext }) => ({
  context: mayDropContext ? mailbox.preview(agent) : mailbox.take(agent),
});

/** Added context continues the turn, and unlike a block it raises no error. */
export const continueForMail: HookHandler<'turnEnding'> = ({ mailbox, presence }, event) => {
  const context = mailbox.take(undefined, true);
  presence.set(event, context || event.mayGoOn ? 'working' : 'idle');
  return { context };
};
