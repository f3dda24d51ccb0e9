import { abbreviate } from '../base/text';
import type { WorkerEvent } from './worker';

const SILENCE_MS = 10 * 60_000;
const MAX_REPEATS = 5;
/** A longer gap between two ticks is a machine that slept. */
const MAX_TICK_MS = 5000;

/** Follows one turn: what the worker is doing, for how long it has worked, and whether it is getting nowhere. */
export class TurnWatch {
  /** Why it must be stopped. */
  fault: string | undefined;
  isStarted = false;
  private readonly running = new Map<string, { call: string; doing?: string; input: string }>();
  private hasBegun = false;
  private silentMs = 0;
  private last = { all: '', times: 0 };

  constructor(public workedMs: number) {}

  /** Undefined until the client has been heard from. */
  get doing(): string | undefined {
    const latest = [...this.running.values()].at(-1);
    return latest?.doing ?? latest?.call ?? (this.hasBegun ? 'thinking' : undefined);
  }

  note(event: WorkerEvent, log?: (text: string) => void): void {
    if (event.type === 'said') log?.(event.text);
    if (event.type === 'toolStarted' && !this.running.has(event.id)) log?.(`> ${abbreviate(event.call, 1000)}`);
    if (event.type === 'toolEnded' && event.result.trim())
      log?.(abbreviate(event.result.trim(), 1000).replace(/^/gm, '  | '));
    this.hasBegun = true;
    // An announced wait outlasts any other sign of life.
    this.silentMs = event.type === 'waiting' ? -event.ms : Math.min(0, this.silentMs);
    if (event.type === 'toolStarted') this.running.set(event.id, event);
    if (event.type !== 'toolEnded') return;
    const { last } = this;
    const { call = '', input = event.id } = this.running.get(event.id) ?? {};
    const all = [call, input, event.result].join('\0');
    this.running.delete(event.id);
    this.last = { all, times: all === last.all ? last.times + 1 : 1 };
    if (this.last.times >= MAX_REPEATS)
      this.fault = `Its worker made the same call ${MAX_REPEATS} times, with the same result: ${abbreviate(call, 300)}`;
  }

  /** From when the client is started. */
  tick(elapsedMs: number): void {
    if (!this.isStarted) return;
    const ms = Math.min(elapsedMs, MAX_TICK_MS);
    this.workedMs += ms;
    if (this.running.size === 0) this.silentMs += ms;
    if (this.silentMs >= SILENCE_MS) this.fault = `Its worker was silent for ${SILENCE_MS / 60_000} minutes.`;
  }
}
