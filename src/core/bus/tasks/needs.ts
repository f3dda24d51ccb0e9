// What needs the person in one repository. It is worked out from the present, so an entry goes when its cause does.
import * as z from 'zod';
import { action, type Action } from '../../base/actions';
import { findAgent, hasSession } from '../agents/agents';
import { busOperation, type BusContext } from '../context';
import { HUMAN } from '../names';
import { localScope } from '../scope';
import { LASTING_CRASHES, needOf, type Need } from './job';
import { factsOf, unfinishedTasks } from './jobOperations';
import { caveatsOf } from './render';
import { isOpen, type Task } from './task';
import { findTask, selectTasks } from './taskStore';
import { viewOf } from './taskView';
import { workOf } from './work';

export interface Entry extends Omit<Need, 'kind'> {
  /** Null for an agent that has no task. */
  task: string | null;
  title?: string;
  kind: Need['kind'] | 'review' | 'stalled';
  actions: Action[];
}

const LATELY_MS = 24 * 3_600_000;
const ANSWERS: Record<Need['kind'], Action['kind'][]> = {
  question: ['answerTask'],
  permission: ['allowRequest', 'denyRequest'],
  check: ['retryTask', 'takeOver'],
  failed: ['retryTask', 'takeOver'],
  merge: ['retryTask'],
  budget: ['raiseBudget'],
  time: ['retryTask'],
};

function entryOf(context: BusContext, task: Task): Omit<Entry, 'task'> | undefined {
  const { bus, registry } = context;
  const { id, status, assignee = '', createdBy } = task;
  const { job, made } = workOf(bus.sql, task);
  const entry = (kind: Entry['kind'], text: string, ...next: Action['kind'][]) => ({
    kind,
    text,
    actions: next.map((each) => action(each, id)),
  });
  const need = needOf(task, job);
  if (need) return { ...need, ...entry(need.kind, need.text, ...ANSWERS[need.kind]) };

  if (job?.crashes && job.crashes.count >= LASTING_CRASHES) return entry('failed', job.crashes.text, 'runQueue');

  const view = viewOf(context, localScope(context), task);
  const cancelled = view.waitingFor.find((other) => findTask(bus.sql, other)?.status === 'cancelled');
  if (cancelled) {
    const actions = [action('reopenTask', cancelled), action('cancelTask', id)];
    return { kind: 'stalled', text: `It waits for ${cancelled}, which was cancelled.`, actions };
  }
  // An agent that is still there deals with the tasks that it has handed out.
  const isPersons = createdBy === HUMAN || job !== undefined || !registry.holderOf(createdBy);
  if (status === 'review' && isPersons) {
    const remarks = [
      ...caveatsOf(view),
      ...(view.submission?.secrets?.length ? ['brings what looks like a secret'] : []),
      ...(job?.flaky ?? []).map((check) => `flaky: ${check}`),
      ...(job?.refused ?? []).map((request) => `refused: ${request}`),
    ];
    const text = [task.summary, ...remarks.map((remark) => `(${remark})`)].join('\n');
    return entry('review', text, 'showDiff', 'approveTask', 'rejectTask');
  }
  if (task.awaitsMerge && isPersons && view.waitingFor.length === 0)
    return entry('merge', 'It is approved, and not merged yet.', 'mergeTask');
  if (status === 'blocked' && isPersons)
    return entry('question', task.notes.at(-1)?.text ?? 'It is blocked.', 'answerTask');
  if (job || status !== 'in_progress') return undefined;

  const holder = registry.holderOf(assignee);
  if (holder?.activity === 'idle') return entry('stalled', `${assignee} has ended its turn without submitting.`);
  const hasLeft = !holder && (made ?? findAgent(bus.sql, assignee)) && hasSession(bus.sql, assignee);
  return hasLeft ? entry('stalled', `The session of ${assignee} has ended.`, 'startTask') : undefined;
}

export const statusOperations = {
  projectStatus: busOperation({
    input: z.object({}),
    run(context) {
      const { bus, registry, spending, place } = context;
      const tasks = unfinishedTasks(context).sort((a, b) => a.id.localeCompare(b.id, 'en', { numeric: true }));
      const asking = registry
        .agents()
        .filter((agent) => agent.activity === 'waiting' && agent.place?.project === place?.project);
      const needsYou: Entry[] = [
        ...asking.map(({ name = 'An agent', waitingFor = 'a permission' }) => {
          const task = tasks.find((each) => each.assignee === name && each.status === 'in_progress');
          const text = `${name} asks, in its own terminal: ${waitingFor}`;
          return { task: task?.id ?? null, title: task?.title, kind: 'permission' as const, text, actions: [] };
        }),
        ...tasks.flatMap((task) => {
          const entry = entryOf(context, task);
          return entry ? [{ task: task.id, title: task.title, ...entry }] : [];
        }),
      ];
      const brief = ({ id, title }: Task) => ({ task: id, title, spentUsd: spending.spentOnTask(id) });
      const unfinished = tasks.map((task) => {
        const view = viewOf(context, localScope(context), task);
        const { waitingFor, job, need } = view;
        const isAtWork = isOpen(task) && registry.holderOf(task.assignee ?? '')?.activity === 'working';
        const { status, assignee, createdBy, updatedAt } = task;
        return {
          ...brief(task),
          status,
          assignee,
          createdBy,
          updatedAt,
          waitingFor,
          isAtWork,
          isQueued: !!job,
          hasNeed: !!need,
          needsReview: status === 'review' && factsOf(context, task).needsReview,
        };
      });
      const since = new Date(bus.now() - LATELY_MS).toISOString();
      const merged = selectTasks(bus.sql, `+project = ? AND document ->> '$.merge.ts' > ?`, place?.project, since);
      return {
        needsYou,
        unfinished,
        landed: merged.map((task) => ({ ...brief(task), ...task.merge, byChecks: task.byChecks })),
      };
    },
  }),
};
