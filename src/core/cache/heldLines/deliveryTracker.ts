import { CALL_TOKENS } from '../../usage/savings';
import type { Tally } from '../../usage/tally';
import { estimateTokens } from '../../usage/tokens';
import type { Conversation, Read, ReadPlan } from './conversation';
import type { Excerpt } from './heldFile';
import type { OwnEdit } from './ownEdits';
import { numbered } from './shorten';

/** What a call of one of the client's own file tools showed or did. */
export type FileEvent =
  | {
      kind: 'read';
      path: string;
      read: Read;
      replaceable: boolean;
      /** The result that shows `excerpt` instead, in the client's own shape. */
      respond: (excerpt: Excerpt) => unknown;
      /** Whether the text that the model got is exactly these lines. */
      shows: (delivered: string, excerpt: Excerpt) => boolean;
    }
  | { kind: 'edit'; path: string; edit: OwnEdit }
  | { kind: 'write'; path: string; text: string }
  /** Anything that we do not fully understand. */
  | { kind: 'unknown'; path: string };

/** A result as the model gets it, after every hook. */
export interface DeliveredCall {
  id: string;
  text: string;
  /** The file, for one of the client's own file tools. */
  path?: string;
}

export interface DeliveredRead {
  event: FileEvent & { kind: 'read' };
  plan: ReadPlan;
}

/** What a batch showed about the client's own reads. */
export interface BatchOutcome {
  reads: DeliveredRead[];
  /** A result was neither the original nor ours, so another hook replaces Reads. */
  sawRival: boolean;
}

interface PendingCall {
  paths: string[];
  /** Takes the result into the conversation's memory. False if it is not the result that was expected. */
  settle: (text: string, outcome: BatchOutcome) => boolean;
}

const FULL: ReadPlan = { kind: 'full', wentBack: false };

/**
 * Follows one conversation through its hooks. One hook tells what a tool found, but only a later one tells what the
 * model got, so nothing counts as held until then.
 */
export class DeliveryTracker {
  private readonly pending = new Map<string, PendingCall>();

  constructor(readonly conversation: Conversation) {}

  /** Notes a finished file tool, and for a Read decides what to send. */
  toolFinished(id: string, event: FileEvent, mode: 'shorten' | 'bareOnly' | 'whole'): ReadPlan {
    const mayShorten = event.kind === 'read' && event.replaceable && mode !== 'whole' && !this.isUnsettled(event.path);
    const plan = mayShorten ? this.conversation.planRead(event.read, mode === 'bareOnly') : FULL;
    this.pending.set(id, { paths: [event.path], settle: (text, outcome) => this.settle(event, plan, text, outcome) });
    return plan;
  }

  /** For one of our own tools: runs `onDelivery` if the model gets `reply` whole, and else forgets `paths`. */
  expect(id: string, paths: string[], reply: string, onDelivery: () => void): void {
    const settle = (text: string) => {
      // With structured content on, the model gets the reply inside JSON.
      const delivered = text.includes(reply.trimEnd()) || text.includes(JSON.stringify(reply).slice(1, -1));
      if (delivered) onDelivery();
      return delivered;
    };
    this.pending.set(id, { paths, settle });
  }

  /** Tells `listener` what the model got for a call, if a batch ever reports it. */
  observe(id: string, listener: (text: string) => void): void {
    const settle = (text: string) => {
      listener(text);
      return true;
    };
    this.pending.set(id, { paths: [], settle });
  }

  /** Whether an earlier call on `path` may or may not have reached the model, so that "last saw" has no clear meaning. */
  isUnsettled(path: string): boolean {
    const { identify } = this.conversation;
    return [...this.pending.values()].some(({ paths }) => paths.some((other) => identify(other) === identify(path)));
  }

  batchDelivered(calls: DeliveredCall[]): BatchOutcome {
    const outcome: BatchOutcome = { reads: [], sawRival: false };
    const doubtful: string[] = [];
    for (const { id, text, path } of calls) {
      const call = this.pending.get(id);
      this.pending.delete(id);
      // A call that was not seen to finish failed, or our hook was late. After a failed Edit, too, the agent needs the text.
      if (!call) doubtful.push(...(path ? [path] : []));
      else if (!call.settle(text, outcome)) doubtful.push(...call.paths);
    }
    // Calls that no batch reports were interrupted.
    for (const { paths } of this.pending.values()) doubtful.push(...paths);
    this.pending.clear();
    for (const path of doubtful) this.conversation.forget(path);
    return outcome;
  }

  forgetAll(): void {
    this.pending.clear();
    this.conversation.forgetAll();
  }

  private settle(event: FileEvent, plan: ReadPlan, text: string, outcome: BatchOutcome): boolean {
    if (event.kind === 'edit') this.conversation.edited(event.path, event.edit);
    if (event.kind === 'write') this.conversation.holdWhole(event.path, event.text);
    if (event.kind !== 'read') return event.kind !== 'unknown';

    const shortened = plan.kind === 'shortened' && event.shows(text, plan.excerpt) ? plan : undefined;
    if (!shortened && !event.shows(text, event.read.excerpt)) {
      outcome.sawRival = true;
      return false;
    }
    this.conversation.received(event.read, shortened);
    outcome.reads.push({ event, plan: plan.kind === 'full' ? plan : (shortened ?? FULL) });
    return true;
  }
}

/** What one of the client's own Reads saved or cost. */
export function tallyClientRead({ event, plan }: DeliveredRead): Tally {
  const fullTokens = () => estimateTokens(numbered(event.read.excerpt));
  if (plan.kind === 'shortened') {
    return { 'files.read': 1, hits: 1, 'tokens.heldLines': fullTokens() - estimateTokens(numbered(plan.excerpt)) };
  }
  return { 'files.read': 1, misses: 1, ...(plan.wentBack && { 'tokens.repeats': -fullTokens() - CALL_TOKENS }) };
}
