import { adding, type HookOutput, type HookPayload } from '../../clients/claude/hooks';
import type { Endpoint } from '../endpoint';

export function nowWorking({ presence, identity }: Endpoint, payload: HookPayload): undefined {
  identity.setRunning(payload.agent, true);
  presence.set(payload, 'working');
}

export function nowWaiting({ presence }: Endpoint, payload: HookPayload): undefined {
  presence.set(payload, 'waiting');
}

export function nowIdle({ presence }: Endpoint, payload: HookPayload): undefined {
  presence.set(payload, 'idle');
}

/** `/clear` starts a new session in the same process, which keeps its name. */
export function followClear(endpoint: Endpoint, payload: HookPayload): undefined {
  if (payload.source === 'clear') nowIdle(endpoint, payload);
}

export function endSubagent({ identity, presence }: Endpoint, payload: HookPayload): undefined {
  identity.setRunning(payload.agent, false);
  if (payload.agent) presence.set(payload, 'working');
}

export function deliverMail({ mailbox }: Endpoint, { agent }: HookPayload): HookOutput | undefined {
  return adding(mailbox.take(agent));
}

/** Context added at Stop continues the turn, and unlike a "block" it raises no error. */
export function continueForMail(endpoint: Endpoint, payload: HookPayload): HookOutput | undefined {
  const additionalContext = endpoint.mailbox.take(undefined, true);
  endpoint.presence.set(payload, additionalContext ? 'working' : 'idle');
  return adding(additionalContext);
}

export function briefAfterForgetting({ briefs }: Endpoint, { agent }: HookPayload): HookOutput | undefined {
  return adding(briefs.of(agent));
}

export function briefOnResuming({ briefs }: Endpoint, { agent }: HookPayload): HookOutput | undefined {
  return agent ? undefined : adding(briefs.takeFirst());
}
