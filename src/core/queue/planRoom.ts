// Whether a client's plan has room for more work. It goes only by what the client has said: with no word, there is room.
import { formatUsed, nameWindow, presentWindows, type PlanReading, type PlanReport } from '../usage/plans';

/** For a limit whose reset was not given, and for one whose reset has passed by our clock. */
const [UNKNOWN_RESET_MS, PAST_RESET_MS] = [15 * 60_000, 60_000];
const READINGS_KEPT = 50;

export const DEFAULT_RESERVE = 20;

export interface PlanTerms {
  /** The percent of each window that is left for the person. */
  reserve: number;
  /** Whether work goes on past the limit, where the client would have that paid for. */
  allowsOverage: boolean;
}

/** No work goes to a client until then. */
export interface Pause {
  until: number;
  /** When the waiting began, if its end is only a guess. */
  since?: number;
  why: string;
}

export class PlanRoom {
  private own: PlanReading[] = [];
  private others: PlanReading[] = [];
  private limit: Pause | undefined;
  private isOverage = false;
  private hasSpent = false;

  /** With `hasKey`, it is set up to pay by the token, whatever plan the user's other sessions have. */
  constructor(
    private readonly title: string,
    private readonly terms: PlanTerms,
    private readonly hasKey: boolean,
  ) {}

  /** What any of the user's sessions with this client was told. */
  noteOthers(readings: PlanReading[]): void {
    this.others = readings;
  }

  /** What one of our own turns was told. */
  note({ readings, limit, isOverage }: PlanReport, now: number): void {
    this.keep(readings);
    this.isOverage = isOverage ?? this.isOverage;
    if (!(limit ?? isOverage) || (isOverage && this.terms.allowsOverage)) return;
    const { resetsAt } = limit ?? {};
    if (!resetsAt && this.limit && this.limit.until > now) return;
    const why = `${this.title}'s plan is at its limit${isOverage ? ', and more would be paid for' : ''}`;
    const guess = { until: now + (resetsAt ? PAST_RESET_MS : UNKNOWN_RESET_MS), since: this.limit?.since ?? now };
    this.limit = resetsAt && resetsAt > now ? { until: resetsAt, why } : { ...guess, why };
  }

  /** With what the log of that spending says of the plan, if anything. */
  noteSpending(readings: PlanReading[]): void {
    this.keep(readings);
    this.hasSpent = true;
  }

  /** A turn has ended well, so no earlier limit still stands. */
  noteSuccess(now: number): void {
    if (this.limit && this.limit.until <= now) this.limit = undefined;
  }

  /** Whether its work is taken from the plan, and so is not bounded in dollars. */
  get isOnPlan(): boolean {
    return this.readings.length > 0 && !(this.isOverage && this.terms.allowsOverage);
  }

  pause(now: number): Pause | undefined {
    const { reserve, allowsOverage } = this.terms;
    const pauses = presentWindows(allowsOverage ? [] : this.readings, now)
      .filter(({ usedPercent }) => usedPercent >= 100 || 100 - usedPercent < reserve)
      .map(({ usedPercent, windowMinutes, resetsAt }): Pause => {
        const kept = usedPercent < 100 ? `, and ${reserve}% is kept in reserve` : '';
        return {
          until: resetsAt,
          why: `${this.title} has used ${formatUsed(usedPercent)} of its ${nameWindow(windowMinutes)}${kept}`,
        };
      });
    return [...pauses, this.limit ?? []]
      .flat()
      .filter(({ until }) => until > now)
      .sort((a, b) => b.until - a.until)[0];
  }

  /** A client that has spent for us and told of no plan has none, whatever the user's other sessions have. */
  private get readings(): PlanReading[] {
    const isKnownOff = this.own.length === 0 && (this.hasKey || this.hasSpent);
    return isKnownOff ? [] : [...this.others, ...this.own];
  }

  private keep(readings: PlanReading[]): void {
    this.own = [...this.own, ...readings].sort((a, b) => a.at - b.at).slice(-READINGS_KEPT);
  }
}
