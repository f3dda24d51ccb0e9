// `oracle status`: one screen, worked out from the present.
import { action, renderLines } from '../../core/base/actions';
import { abbreviate, formatAge, oneLine } from '../../core/base/text';
import { quoted } from '../../core/bus/render';
import type { Entry } from '../../core/bus/tasks/needs';
import { lastLinesOf } from '../../core/bus/tasks/render';
import { shortCommit } from '../../core/bus/tasks/task';
import { stepFor } from '../../core/queue/decide';
import type { TargetTrial } from '../../core/queue/tryTarget';
import { readJsonFile } from '../../core/settings/jsonFile';
import { renderPlans, type PlanWindow } from '../../core/usage/plans';
import { formatUsd } from '../../core/usage/prices';
import { repositoryAt, type WorkContext } from '../../core/work/context';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../../hub/client';
import type { ResultOf } from '../../hub/protocol';
import { queueFiles, type QueueState } from './control';

const FOR_THE_QUEUE = 'waits for the queue';
const MAX_ROWS = 10;
const MAX_ENTRY_CHARS = 1200;
const MAX_FINDINGS = 12;
const EVIDENCE_LINES = 8;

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

export async function readStatus(hub: HubClient, context: WorkContext, queue?: QueueState & { isOver?: boolean }) {
  const { needsYou: entries, unfinished, landed } = await hub.call('projectStatus', {});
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

function renderEntry({ task, title, kind, text, findings = [], evidence, actions }: Entry): string {
  const end = lastLinesOf(evidence ?? '', EVIDENCE_LINES).map((line) => line.trimStart());
  const found = findings.slice(0, MAX_FINDINGS).map((line) => abbreviate(line, MAX_ENTRY_CHARS / 2));
  if (findings.length > MAX_FINDINGS) found.push(`and ${findings.length - MAX_FINDINGS} more`);
  // Nothing may be granted unseen.
  const shown = kind === 'permission' || kind === 'issue' ? text : abbreviate(text, MAX_ENTRY_CHARS);
  const lines = renderLines([quoted(shown), ...found, ...end, ...actions]);
  return `  ${task ? `${task} ` : ''}${title ? `${JSON.stringify(oneLine(title))}: ` : ''}${kind}\n${lines.replace(/^/gm, '    ')}`;
}

export function renderStatus({ queue, needsYou, running, waiting, landed }: Status, windows: PlanWindow[]): string {
  const section = <Row extends { task: string; title: string; spentUsd: number }>(
    name: string,
    rows: Row[],
    factsOf: (row: Row) => unknown[],
  ) => {
    const lines = rows.slice(0, MAX_ROWS).map((row) => {
      const facts = [...factsOf(row), row.spentUsd > 0 && formatUsd(row.spentUsd)].filter(Boolean);
      return `  ${row.task} ${JSON.stringify(oneLine(row.title))}: ${facts.join(', ')}`;
    });
    return rows.length > 0
      ? [
          `${name} (${rows.length})`,
          ...lines,
          ...(rows.length > MAX_ROWS ? [`  and ${rows.length - MAX_ROWS} more`] : []),
        ]
      : [];
  };
  // Each way of settling an entry is shown once.
  const wayOf = ({ kind, actions }: Entry) => [kind, ...actions.map((each) => each.kind)].join();
  const isFirst = (entry: Entry) => needsYou.find((other) => wayOf(other) === wayOf(entry)) === entry;
  const entries = needsYou.map((entry) => renderEntry(isFirst(entry) ? entry : { ...entry, actions: [] }));
  const isIdle = !queue && waiting.some(({ why }) => why === FOR_THE_QUEUE);
  return renderLines([
    ...(needsYou.length > 0 ? [`Needs you (${needsYou.length})`, ...entries] : ['Nothing needs you.']),
    ...section('Running', running, ({ step, seconds }) => [
      abbreviate(oneLine(step), 80),
      seconds > 0 && formatAge(seconds * 1000),
    ]),
    ...section('Waiting', waiting, ({ why }) => [why]),
    ...section('Landed', landed.toReversed(), ({ commit = '', approvers, pullRequest }) => [
      shortCommit(commit),
      approvers && `approved by ${approvers}`,
      pullRequest,
    ]),
    ...renderPlans(windows, Date.now()),
    ...(queue ? [`The queue is running (pid ${queue.pid}), and has spent ${formatUsd(queue.spentUsd)}.`] : []),
    ...(isIdle ? [action('runQueue')] : []),
  ]);
}
