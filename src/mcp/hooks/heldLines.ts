import type { HookOutput, HookPayload } from '../../clients/claude/hooks';
import { TOOL_PREFIX } from '../../clients/claude/settings';
import { parseFileEvent } from '../../clients/claude/toolResults';
import { keyOf } from '../../core/cache/heldLines/conversations';
import type { DeliveredRead } from '../../core/cache/heldLines/deliveryTracker';
import { tallyClientRead } from '../../core/usage/savings';
import type { Endpoint } from '../endpoint';

export function identifyCall({ conversations }: Endpoint, payload: HookPayload): undefined {
  if (payload.tool.startsWith(TOOL_PREFIX)) conversations.announce(payload.id, payload, payload.mode === 'plan');
}

export function shortenRead(endpoint: Endpoint, payload: HookPayload): HookOutput | undefined {
  const event = parseFileEvent(payload.tool, payload.input, payload.response, payload.cwd);
  if (!event) return undefined;
  const mode = endpoint.settings().shortenResults
    ? mayBeReplaced(endpoint, 'Read')
      ? 'bareOnly'
      : 'shorten'
    : 'paused';
  const plan = endpoint.conversations.thread(payload).toolFinished(payload.id, event, mode);
  return event.kind === 'read' && plan.kind === 'shortened'
    ? { updatedToolOutput: event.respond(plan.excerpt) }
    : undefined;
}

export function confirmBatch(endpoint: Endpoint, payload: HookPayload): undefined {
  const { reads, sawRival } = endpoint.conversations.thread(payload).batchDelivered(payload.calls, payload.cwd);
  if (sawRival) endpoint.conversations.replacedByOthers.add('Read');
  for (const read of reads) endpoint.reporter.count(() => tallyClientRead(read), read.event.path);
  if (reads.length > 0) setImmediate(() => void feedCache(endpoint, reads));
}

export function forgetConversation({ conversations, collisions }: Endpoint, payload: HookPayload): undefined {
  collisions.forget(keyOf(payload));
  if (payload.source === 'clear') conversations.forgetAll();
  else conversations.forget(payload);
}

/** If two hooks replace a result the later wins, and the other may be hiding secrets. */
export const mayBeReplaced = ({ conversations, claudeSettings }: Endpoint, tool: string): boolean =>
  conversations.replacedByOthers.has(tool) || (claudeSettings()?.hasOtherHookOn(tool) ?? true);

async function feedCache({ files, reporter }: Endpoint, reads: DeliveredRead[]): Promise<void> {
  const { access } = await files();
  for (const { event, plan } of reads) {
    try {
      reporter.noteRead(access.locate(event.path), plan.kind === 'shortened');
    } catch {
      // Secrets and files outside the roots are not cached.
    }
  }
}
