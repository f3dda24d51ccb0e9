// `oracle status`, as one screen.
import { action, renderLines } from '../../core/base/actions';
import { abbreviate, formatAge, oneLine } from '../../core/base/text';
import { quoted } from '../../core/bus/render';
import type { Entry } from '../../core/bus/tasks/needs';
import { lastLinesOf } from '../../core/bus/tasks/render';
import { shortCommit } from '../../core/bus/tasks/task';
import { renderPlans, type PlanWindow } from '../../core/usage/plans';
import { formatUsd } from '../../core/usage/prices';
import { FOR_THE_QUEUE, type Status } from '../../hub/queue/status';

const MAX_ROWS = 10;
const MAX_ENTRY_CHARS = 1200;
const MAX_FINDINGS = 12;
const EVIDENCE_LINES = 8;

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
