import { groupBy } from '../base/groupBy';
import type { Grouping } from './costReport';
import type { ApiRequest, ConversationUsage } from './requests';

/** What held from when, oldest first. An entry without a value ends the one before it. */
export type Timeline = { from: number; value?: string }[];

export const valueAtTime = (timeline: Timeline | undefined, at: number): string | undefined =>
  timeline?.findLast(({ from }) => from <= at)?.value;

/** How a task has ended so far. One that is `done` was approved with no branch to merge. */
export interface TaskResult {
  outcome: 'merged' | 'done' | 'cancelled' | 'blocked' | 'open';
  timesSentBack: number;
}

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
  results: Record<string, TaskResult>;
}

export const conversationKey = (session: string, agent = ''): string => `${session} ${agent}`;

export const NO_TASK = '(no task)';

const entryOf = <Value>(record: Record<string, Value>, key: string) =>
  Object.hasOwn(record, key) ? record[key] : undefined;

const nameAt = ({ names }: Attribution, at: number, { session, agent }: ConversationUsage) =>
  valueAtTime(names[conversationKey(session, agent)], at) ?? valueAtTime(names[conversationKey(session)], at);

/** Gives the id of the task that a request was for. */
export const taskFinder =
  (attribution: Attribution) =>
  ({ at }: ApiRequest, conversation: ConversationUsage): string | undefined => {
    const name = nameAt(attribution, at, conversation);
    return name ? valueAtTime(entryOf(attribution.work, name), at) : undefined;
  };

export const nameTask = ({ titles }: Attribution, task: string): string =>
  `${task} ${entryOf(titles, task) ?? ''}`.trim();

/** The rows of a cost report that only the bus can name. */
export function busGroupings(attribution: Attribution): Record<'agent' | 'task', Grouping> {
  const taskOf = taskFinder(attribution);
  return {
    agent({ at }, conversation) {
      const name = nameAt(attribution, at, conversation);
      return name ? (entryOf(attribution.renamed, name) ?? name) : conversation.session;
    },
    task(request, conversation) {
      const task = taskOf(request, conversation);
      return task ? nameTask(attribution, task) : NO_TASK;
    },
  };
}

/** By session: its title or, with none, the tasks that it worked on. One with neither is left out. */
export function sessionNames(conversations: ConversationUsage[], attribution?: Attribution): Map<string, string> {
  const byTasks = (own: ConversationUsage[]) => {
    if (!attribution) return undefined;
    const taskOf = taskFinder(attribution);
    const [first, ...others] = new Set(
      own.flatMap((each) => each.requests.flatMap((request) => taskOf(request, each) ?? [])),
    );
    return first && `${nameTask(attribution, first)}${others.length > 0 ? ` and ${others.length} more` : ''}`;
  };
  return new Map(
    [...groupBy(conversations, ({ session }) => session)].flatMap(([session, own]) => {
      const name = own.find(({ agent, title }) => !agent && title)?.title ?? byTasks(own);
      return name ? [[session, name] as const] : [];
    }),
  );
}
