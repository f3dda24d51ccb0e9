import { crc32 } from 'node:zlib';
import * as z from 'zod';
import { DAY_MS } from '../base/clock';
import { loadJsonOrDiscard, saveLazily } from '../storage/savedValue';
import { conversationKey, valueAtTime, type Attribution, type Timeline } from './attribution';
import { liveUsage, type CachedContext, type LiveUsage } from './contextGauge';
import type { Prices } from './prices';
import { localDay } from './tally';

const amount = z.number().min(0);
const time = z.number().min(0).max(Date.UTC(9999, 0));
const contextSchema = z.object({ tokens: amount, model: z.string(), at: time, lifetimeMs: amount.max(2 ** 31) });
const timelineSchema = z.array(z.object({ from: z.number(), value: z.string().optional() }));

/** What is new in one conversation's transcript. It may be sent any number of times. */
export const usageReportSchema = z.object({
  session: z.string().min(1),
  /** Only for a subagent that has a name of its own. Any other's requests are its session's. */
  subagent: z.object({ id: z.string(), name: z.string() }).optional(),
  /** Null if it has none, and left out by a subagent that has no name. */
  context: contextSchema.nullable().optional(),
  requests: z.array(
    z.object({
      id: z.string(),
      at: time,
      model: z.string(),
      input: amount,
      output: amount,
      cacheRead: amount,
      cacheWrite5m: amount,
      cacheWrite1h: amount,
      webSearches: amount,
    }),
  ),
});

export type UsageReport = z.output<typeof usageReportSchema>;

/** Stored as a list of pairs, since the keys are names that anyone may choose. */
const mapOf = <Value extends z.ZodType>(value: Value) =>
  z
    .array(z.tuple([z.string(), value]))
    .default([])
    .transform((entries) => new Map(entries as [string, z.output<Value>][]));

const storedSchema = z.object({
  /** By `conversationKey`, the latest to report last. */
  conversations: mapOf(
    z.object({
      names: timelineSchema,
      usd: z.number(),
      context: contextSchema.optional(),
      reportedAt: z.number().optional(),
    }),
  ),
  work: mapOf(timelineSchema),
  /** Dollars by task, and by local day. */
  tasks: mapOf(z.number()),
  days: mapOf(z.number()),
  /** By day since 1970 and the CRC-32 of its id, the millionths of a dollar that each recent request was counted with. */
  counted: mapOf(z.record(z.string(), z.number())),
  /** By budget, the highest percentage that has been announced. */
  announced: mapOf(z.number()),
});

/** An older request is not counted, since it could no longer be told from one that has been. */
const DAYS_REMEMBERED = 7;
/** Who was who is kept for a report on a whole year. */
const ATTRIBUTION_KEPT_MS = 400 * DAY_MS;

/** What agents are spending, as their endpoints report it. Each request counts once, whichever transcripts repeat it. */
export class Spending {
  private readonly data: z.output<typeof storedSchema>;
  private readonly saving;

  constructor(
    path: string,
    readonly prices: () => Prices,
    private readonly now: () => number,
    log: (message: string) => void,
  ) {
    this.data = loadJsonOrDiscard(path, storedSchema, log) ?? storedSchema.parse({});
    const stored = () => Object.fromEntries(Object.entries(this.data).map(([part, map]) => [part, [...map]]));
    this.saving = saveLazily(path, stored, log);
  }

  /** `sessionName` is what the session goes by, if that is known. Gives the tasks that the requests were for. */
  add({ session, subagent, context, requests }: UsageReport, sessionName: string | undefined): Set<string> {
    const { conversations, work, tasks, days } = this.data;
    const key = conversationKey(session, subagent?.id);
    const conversation = conversations.get(key) ?? { names: [], usd: 0 };
    conversations.delete(key);
    conversations.set(key, conversation);
    conversation.reportedAt = this.now();
    if (context !== undefined) conversation.context = context ?? undefined;

    const fresh = requests.map((request) => ({ at: request.at, usd: this.count(request) })).filter(({ usd }) => usd);
    const name = subagent?.name ?? sessionName;
    if (name) extend(conversation.names, conversation.names.length > 0 ? (fresh[0]?.at ?? this.now()) : 0, name);
    const workedOn = new Set<string>();
    for (const { at, usd } of fresh) {
      conversation.usd += usd;
      const day = localDay(new Date(at));
      days.set(day, this.spentOnDay(day) + usd);
      const task = valueAtTime(work.get(valueAtTime(conversation.names, at) ?? ''), at);
      if (!task) continue;
      tasks.set(task, this.spentOnTask(task) + usd);
      workedOn.add(task);
    }
    this.saving.request();
    return workedOn;
  }

  /** From now on, what `name` spends is for `task`. */
  noteWork(name: string, task: string | undefined): void {
    const timeline = this.data.work.get(name) ?? [];
    if (!extend(timeline, this.now(), task)) return;
    this.data.work.set(name, timeline);
    this.saving.request();
  }

  readonly spentOnTask = (id: string): number => this.data.tasks.get(id) ?? 0;
  readonly spentOnDay = (day: string): number => this.data.days.get(day) ?? 0;
  readonly announcedOf = (budget: string): number => this.data.announced.get(budget) ?? 0;

  noteAnnounced(budget: string, percent: number): void {
    this.data.announced.set(budget, percent);
    this.saving.request();
  }

  contextIn(session: string): CachedContext | undefined {
    return this.data.conversations.get(conversationKey(session))?.context;
  }

  /** That of the main conversation of `session` or, with none, of the last conversation to go by `name`. */
  usageOf(name: string, session?: string): LiveUsage | undefined {
    const { conversations } = this.data;
    const found = session
      ? conversations.get(conversationKey(session))
      : [...conversations.values()].findLast(({ names }) => names.at(-1)?.value === name);
    return found && liveUsage(found.context, found.usd, this.now());
  }

  timelines(): Pick<Attribution, 'names' | 'work'> {
    const { conversations, work } = this.data;
    return {
      names: Object.fromEntries([...conversations].map(([key, { names }]) => [key, names])),
      work: Object.fromEntries(work),
    };
  }

  /** Forgets what was spent on each task that no longer `exists`, and who worked on it. */
  keepTasks(exists: (id: string) => boolean): void {
    const { tasks, work, announced } = this.data;
    for (const id of tasks.keys()) if (!exists(id)) tasks.delete(id);
    for (const budget of announced.keys()) {
      const id = budget.slice(0, budget.lastIndexOf(' '));
      if (!exists(id) && id !== localDay(new Date(this.now()))) announced.delete(budget);
    }
    for (const [name, timeline] of work) {
      const kept: Timeline = [];
      for (const { from, value } of timeline) extend(kept, from, value && exists(value) ? value : undefined);
      if (kept.length > 0) work.set(name, kept);
      else work.delete(name);
    }
    this.saving.request();
  }

  removeExpired(): void {
    const { conversations, work, days, announced } = this.data;
    const oldest = this.now() - ATTRIBUTION_KEPT_MS;
    for (const [key, conversation] of conversations)
      if ((conversation.reportedAt ??= this.now()) < oldest) conversations.delete(key);
    for (const [name, timeline] of work) {
      while ((timeline[1]?.from ?? Infinity) < oldest) timeline.shift();
      if (timeline.every(({ value }) => !value)) work.delete(name);
    }
    // A day's budget is named by that day and its limit.
    for (const byDay of [days, announced])
      for (const key of byDay.keys())
        if (/^\d{4}-\d\d-\d\d\b/.test(key) && Date.parse(key.slice(0, 10)) < oldest) byDay.delete(key);
    this.saving.request();
  }

  flush(): void {
    this.saving.flush();
  }

  /** The dollars of a request that have not been counted yet. A later row of it may have more output. */
  private count(request: UsageReport['requests'][number]): number {
    const { counted } = this.data;
    const day = Math.floor(request.at / DAY_MS);
    const oldest = Math.floor(this.now() / DAY_MS) - DAYS_REMEMBERED;
    if (day < oldest) return 0;
    for (const kept of counted.keys()) if (Number(kept) < oldest) counted.delete(kept);
    const mark = crc32(request.id).toString(36);
    // The rows of one request may lie on both sides of midnight.
    const marks =
      [day - 1, day + 1].map((near) => counted.get(String(near))).find((near) => near?.[mark] !== undefined) ??
      counted.get(String(day)) ??
      {};
    if (marks[mark] === undefined) counted.set(String(day), marks);
    const before = marks[mark] ?? 0;
    marks[mark] = Math.max(before, Math.round(this.prices().usdOf(request) * 1e6));
    return (marks[mark] - before) / 1e6;
  }
}

/** False if `value` holds already. */
function extend(timeline: Timeline, from: number, value: string | undefined): boolean {
  if (timeline.at(-1)?.value === value) return false;
  timeline.push({ from, value });
  return true;
}
