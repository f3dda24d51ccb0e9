import type { Grouping } from './costReport';

/** What held from when, oldest first. An entry without a value ends the one before it. */
export type Timeline = { from: number; value?: string }[];

export const valueAtTime = (timeline: Timeline | undefined, at: number): string | undefined =>
  timeline?.findLast(({ from }) => from <= at)?.value;

/** Who was who on the bus, and what they worked on. */
export interface Attribution {
  /** By `conversationKey`, the names that it went by. A subagent is here only if it registered one. */
  names: Record<string, Timeline>;
  /** By name, the tasks that it worked on. */
  work: Record<string, Timeline>;
  /** The name that an agent chose, by the one that it had joined under. */
  renamed: Record<string, string>;
  /** By task. */
  titles: Record<string, string>;
}

export const conversationKey = (session: string, agent = ''): string => `${session} ${agent}`;

const NO_TASK = '(no task)';

/** The rows of a cost report that only the bus can name. */
export function busGroupings(attribution: Attribution): Record<'agent' | 'task', Grouping> {
  const { names, work, renamed, titles } = attribution;
  const own = <Value>(record: Record<string, Value>, key: string) =>
    Object.hasOwn(record, key) ? record[key] : undefined;
  const nameAt = (at: number, session: string, agent: string) =>
    valueAtTime(names[conversationKey(session, agent)], at) ?? valueAtTime(names[conversationKey(session)], at);
  return {
    agent({ at }, { session, agent }) {
      const name = nameAt(at, session, agent);
      return name ? (own(renamed, name) ?? name) : session;
    },
    task({ at }, { session, agent }) {
      const name = nameAt(at, session, agent);
      const task = name && valueAtTime(own(work, name), at);
      return task ? `${task} ${own(titles, task) ?? ''}`.trim() : NO_TASK;
    },
  };
}
