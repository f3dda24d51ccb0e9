import { parseFileCall, showsExactly, type FileEvent } from '../../../clients/claude/toolResults';
import type { Conversation, ReadPlan } from './conversation';

/** One entry of a PostToolBatch: a result as the model gets it, after every hook. */
export interface DeliveredCall {
  id: string;
  tool: string;
  input: unknown;
  text: string;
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
 * Follows one Claude Code conversation through its hooks. PostToolUse tells what a tool found, but only the
 * PostToolBatch after it tells what the model got, so nothing counts as held until then.
 */
export class DeliveryTracker {
  private readonly pending = new Map<string, PendingCall>();

  constructor(readonly conversation: Conversation) {}

  /** Notes a finished file tool, and for a Read decides what to send. */
  toolFinished(id: string, event: FileEvent, mode: 'shorten' | 'bareOnly' | 'paused'): ReadPlan {
    const mayShorten = event.kind === 'read' && event.replaceable && mode !== 'paused' && !this.isUnsettled(event.path);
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
    return [...this.pending.values()].some(({ paths }) => paths.includes(path));
  }

  batchDelivered(calls: DeliveredCall[], cwd: string): BatchOutcome {
    const outcome: BatchOutcome = { reads: [], sawRival: false };
    const doubtful: string[] = [];
    for (const { id, tool, input, text } of calls) {
      const call = this.pending.get(id);
      this.pending.delete(id);
      const path = parseFileCall(tool, input, cwd)?.path;
      // With no PostToolUse the call failed or our hook was late. After a failed Edit, too, the agent needs the text.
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

    const shortened = plan.kind === 'shortened' && showsExactly(text, plan.excerpt) ? plan : undefined;
    if (!shortened && !showsExactly(text, event.read.excerpt)) {
      outcome.sawRival = true;
      return false;
    }
    this.conversation.received(event.read, shortened);
    outcome.reads.push({ event, plan: plan.kind === 'full' ? plan : (shortened ?? FULL) });
    return true;
  }
}
