import { asRefusal } from '../base/errors';
import type { Situation } from './decide';
import type { Postponed } from './landingSteps';

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 60_000;
/** With more than this many, each waits longer, so that together they stay well inside a forge's rate limit. */
const FOLLOWED_AT_FULL_RATE = 5;
/** That is about ten minutes of trying. */
const MAX_FAULTS = 18;

/** When each pull request is next looked at, and each push that met a passing fault is tried again. The waits grow. */
export class Postponements {
  readonly all: Situation['postponed'] = new Map();
  private readonly counts = new Map<string, { times: number; faults: number }>();

  /** For the end of any step on a task. Throws a fault that has not passed after all. */
  note(id: string, later: Postponed | undefined): void {
    const { times = 0, faults = 0 } = this.counts.get(id) ?? {};
    this.all.delete(id);
    this.counts.delete(id);
    if (!later) return;
    // A rate limit always ends.
    const fault = later.fault && asRefusal(later.fault).code !== 'rate_limited' ? asRefusal(later.fault) : undefined;
    if (fault && faults >= MAX_FAULTS) throw fault;
    const share = Math.max(1, this.all.size / FOLLOWED_AT_FULL_RATE);
    const waitMs = Math.min(FIRST_WAIT_MS * 1.5 ** times, LONGEST_WAIT_MS) * share;
    this.all.set(id, { ...later, until: Date.now() + waitMs });
    this.counts.set(id, { times: times + 1, faults: fault ? faults + 1 : 0 });
  }
}
