import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { count } from '../../core/base/text';
import { HUMAN } from '../../core/bus/names';
import { caveatsOf, mergeStateOf, evidenceFor } from '../../core/bus/tasks/render';
import { describeVotes, progressOf, type ChecklistItem } from '../../core/bus/tasks/task';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { listTasks } from '../../core/work/inspect';
import type { Editor } from '../editor';
import { itemStateOf, sendingBackOf, stateOf, STATES, type State } from '../tasks/states';
import { inOrder, queryFor } from '../tasks/taskOrder';
import { workIn } from '../tasks/workspaceWork';
import { asFacts, asText, displayName, icon } from '../text';
import { liveView, moreRow, openCommand, type Row } from './liveView';

/** No event tells that a file has changed in a worktree outside the workspace. */
const RECHECK_MS = 10_000;

const ITEM_STATES = {
  verified: ['verified', 'verified-filled', 'testing.iconPassed'],
  outdated: ['files changed since', 'warning', 'list.warningForeground'],
  failed: ['check failed', 'error', 'testing.iconFailed'],
  stated: ['stated', 'check'],
  open: ['to do', 'circle'],
} satisfies Record<string, [string, string, string?]>;

export function registerTasksView(editor: Editor): void {
  let last: { groups: unknown; rows: Row[] } | undefined;
  let recheck: NodeJS.Timeout | undefined;
  editor.own({ dispose: () => clearTimeout(recheck) });

  const reload = liveView(editor, 'tasks', ['tasks'], async (view) => {
    const groups = (
      await Promise.all((Object.keys(STATES) as State[]).map((state) => loadGroup(editor, state)))
    ).filter(({ total }) => total > 0);
    const reviews = groups
      .find(({ state }) => state === 'review')
      ?.tasks.filter(({ createdBy }) => createdBy === HUMAN).length;
    view.description = reviews ? `${reviews} for you to review` : undefined;
    const dependsOnFiles = ({ checklist, awaitsMerge }: TaskView) =>
      awaitsMerge ?? checklist.some(({ verification }) => verification?.filesChanged !== undefined);
    const later = () => (view.visible ? reload() : void recheck?.refresh());
    clearTimeout(recheck);
    if (groups.some(({ tasks }) => tasks.some(dependsOnFiles))) recheck = setTimeout(later, RECHECK_MS);

    if (last && isDeepStrictEqual(groups, last.groups)) return last.rows;
    const rows = groups.map(({ state, tasks, total, hasMore }) => ({
      id: state,
      label: STATES[state].words,
      description: String(total),
      startsOpen: state !== 'done' && state !== 'cancelled',
      children: () => [...tasks.map((task) => taskRow(editor, task, state)), ...(hasMore ? [moreRow(state)] : [])],
    }));
    last = { groups, rows };
    return rows;
  });
}

async function loadGroup(editor: Editor, state: State) {
  const input = queryFor(editor, state);
  const found = await (vscode.workspace.isTrusted
    ? listTasks(workIn(editor), input)
    : editor.hub.call('listTasks', input));
  const tasks = inOrder(found.tasks, state);
  const total = found.count - (found.tasks.length - tasks.length);
  return { state, total, hasMore: total > tasks.length, tasks };
}

function taskRow(editor: Editor, task: TaskView, parent: string): Row & { submission?: number } {
  const { id, title, assignee, createdBy, checklist, waitingFor, subtasks, dependsOn, proposals, submission } = task;
  const related = (other: string, relation: string) =>
    editor.hub.call('getTask', { id: other }).then((found): Row => {
      const row = taskRow(editor, found.task, `${parent} ${id} ${relation}`);
      return { ...row, description: `${relation} · ${String(row.description)}` };
    });
  const children = async (): Promise<Row[]> => [
    ...checklist.map(itemRow),
    ...(await Promise.all([
      ...dependsOn.map((other) => related(other, 'depends on')),
      ...subtasks.map((child) => related(child.id, 'subtask')),
    ])),
    ...proposals.map((proposal) => ({
      target: proposal.id,
      label: asText(proposal.proposedAction),
      description: `${proposal.status}: ${describeVotes(proposal)}`,
      iconPath: icon('law'),
      contextValue: `proposal.${proposal.status}`,
    })),
  ];
  const waiting = waitingFor.length > 0 && `waits for ${waitingFor.join(', ')}`;
  const caveats = [...caveatsOf(task), ...(task.merge ? [mergeStateOf(task)] : [])];
  const hasChildren = [checklist, subtasks, dependsOn, proposals].some(({ length }) => length > 0);
  const [symbol, color] = STATES[stateOf(task)].icon;
  return {
    id: `${parent} ${id}`,
    target: id,
    submission: submission?.number,
    label: asText(title, 60),
    description: asFacts([
      id,
      sendingBackOf(task) && 'sent back',
      displayName(assignee ?? 'unassigned'),
      progressOf(task),
      waiting,
      ...caveats,
    ]),
    tooltip:
      `${title}\nFrom ${displayName(createdBy)}; ${count(task.notes.length, 'note')}\n\n${(task.summary ?? task.description ?? '').slice(0, 600)}`.trim(),
    iconPath: icon(symbol, color),
    contextValue: `task.${stateOf(task)}`,
    command: openCommand('agentOracle.openTask', id),
    ...(hasChildren && { children }),
  };
}

function itemRow(item: ChecklistItem): Row {
  const state = itemStateOf(item);
  const [description, symbol, color] = ITEM_STATES[state];
  return {
    label: asText(item.text),
    description,
    tooltip: `${item.text}\n${evidenceFor(item)}`.trim(),
    iconPath: icon(state === 'open' && item.command ? 'beaker' : symbol, color),
  };
}
