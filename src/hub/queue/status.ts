// What needs the person in one repository, what is running, what waits and what has landed. The command and the editor's board show it.
import type { Entry } from '../../core/bus/tasks/needs';
import { stepFor } from '../../core/queue/decide';
import type { TargetTrial } from '../../core/queue/tryTarget';
import { readJsonFile } from '../../core/settings/jsonFile';
import { repositoryAt, type WorkContext } from '../../core/work/context';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../client';
import type { ResultOf } from '../protocol';
import { queueFiles, type QueueState } from './control';

export const FOR_THE_QUEUE = 'waits for the queue';

/** For as long as the target is the commit that failed. */
async function brokenTarget(context: WorkContext): Promise<Entry[]> {
  const path = queueFiles(findPlace(context.folder).project).target;
  const { ref = 'HEAD', commit, failure } = readJsonFile(path).value as Partial<TargetTrial>;
  if (!failure || (await repositoryAt(context, context.folder).resolve(ref)) !== commit) return [];
  const text = `The target is broken before any work, so only tasks that are named are started. ${failure.message}`;
  return [{ task: null, kind: 'check', text, evidence: failure.evidence, actions: [] }];
}

type Unfinished = ResultOf<'projectStatus'>['unfinished'][number];

/** For a task of which no running queue has anything to say. */
function whyWaiting({ status, assignee, createdBy, waitingFor, isQueued, pullRequest }: Unfinished): string {
  if (status === 'done' && pullRequest?.isCurrent) return `${pullRequest.url} is open`;
  if (waitingFor.length > 0) return `waits for ${waitingFor.join(', ')}`;
  if (status === 'review' || status === 'done') return `waits for ${createdBy}`;
  return isQueued || !assignee ? FOR_THE_QUEUE : `is with ${assignee}`;
}

export async function readStatus(
  hub: Pick<HubClient, 'call'>,
  context: WorkContext,
  queue?: QueueState & { isOver?: boolean },
) {
  const {
    needsYou: entries,
    unfinished,
    landed,
  } = await hub.call('projectStatus', {}, { place: findPlace(context.folder) });
  const steps = new Map(queue?.running.map((each) => [each.task, each]));
  const reasons = new Map(queue?.waiting.map(({ task, why }) => [task, why]));
  const byId = new Map(unfinished.map((each) => [each.task, each]));
  // The queue is about to review it, approve it, land it or try it again.
  const isHandled = ({ task, kind }: Entry) => {
    const { isQueued, facts, hasNeed, pullRequest } = byId.get(task ?? '') ?? {};
    const isItsOwn =
      queue && !queue.isOver && isQueued && !hasNeed && (queue.named.length === 0 || queue.named.includes(task ?? ''));
    if (steps.has(task ?? '') && kind === 'review') return true;
    if (kind === 'review') return isItsOwn && facts && stepFor(facts, queue);
    return (
      isItsOwn &&
      (kind === 'failed' || (kind === 'merge' && !pullRequest?.isClosed && !(pullRequest && queue.pr === false)))
    );
  };
  const needsYou = [
    ...(await brokenTarget(context)),
    ...Object.entries(queue?.failed ?? {}).map(([task, text]): Entry => ({ task, kind: 'failed', text, actions: [] })),
    ...entries.filter((entry) => !isHandled(entry)),
  ];
  const needing = new Set(needsYou.map(({ task }) => task));
  const rows = unfinished
    .filter(({ task }) => !needing.has(task))
    .map((each) => {
      const { task, title, spentUsd, assignee = '', isAtWork, updatedAt } = each;
      const seconds = Math.round((Date.now() - Date.parse(updatedAt)) / 1000);
      const live = steps.get(task) ?? (isAtWork ? { step: `${assignee} is working`, seconds } : undefined);
      return live
        ? { task, title, spentUsd, ...live }
        : { task, title, spentUsd, why: reasons.get(task) ?? whyWaiting(each) };
    });
  return {
    queue: queue ? { pid: queue.pid, client: queue.client, since: queue.since, spentUsd: queue.spentUsd } : null,
    needsYou,
    running: rows.filter((row) => 'step' in row),
    waiting: rows.filter((row) => 'why' in row),
    landed,
  };
}

export type Status = Awaited<ReturnType<typeof readStatus>>;
