import { basename, dirname, relative, resolve } from 'node:path';
import * as vscode from 'vscode';
import { count } from '../../core/base/text';
import { HUMAN } from '../../core/bus/names';
import { evidenceFor } from '../../core/bus/tasks/render';
import { describeVotes, progressOf, type ChecklistItem, type Status } from '../../core/bus/tasks/task';
import type { TaskView } from '../../core/bus/tasks/taskView';
import type { Editor } from '../editor';
import { asFacts, asText, icon } from '../text';
import { nameFor } from './inbox';
import { liveView, moreRow, opening, type Row } from './liveView';

/** In the order in which they are listed. */
export const STATES: Record<Status, { words: string; icon: [string, string?] }> = {
  review: { words: 'In Review', icon: ['eye', 'charts.blue'] },
  blocked: { words: 'Blocked', icon: ['error', 'list.warningForeground'] },
  in_progress: { words: 'In Progress', icon: ['play-circle', 'charts.green'] },
  pending: { words: 'Pending', icon: ['circle-large-outline'] },
  done: { words: 'Done', icon: ['pass', 'charts.purple'] },
  cancelled: { words: 'Cancelled', icon: ['circle-slash', 'disabledForeground'] },
};

export function registerTasksView(editor: Editor): void {
  const { hub, viewState } = editor;
  liveView(editor, 'tasks', ['tasks'], async (view) => {
    const groups = await Promise.all(
      (Object.keys(STATES) as Status[]).map(async (status) => ({
        status,
        ...(await hub.call('listTasks', {
          status,
          allProjects: true,
          projects: editor.projects(),
          latest: viewState.limitOf(status),
        })),
      })),
    );
    const reviews = groups[0]?.tasks.filter(({ createdBy }) => createdBy === HUMAN).length;
    view.description = reviews ? `${reviews} for you to review` : undefined;
    return groups
      .filter(({ count: total }) => total > 0)
      .map(({ status, tasks, count: total }) => ({
        id: status,
        label: STATES[status].words,
        description: String(total),
        startsOpen: status !== 'done' && status !== 'cancelled',
        children: () => [
          ...tasks.toReversed().map((task) => taskRow(editor, task, status)),
          ...(total > tasks.length ? [moreRow(status)] : []),
        ],
      }));
  });
}

function taskRow(editor: Editor, task: TaskView, parent: string): Row {
  const { id, title, status, assignee, createdBy, checklist, waitingFor, subtasks, dependsOn, proposals } = task;
  const changedFiles = status === 'review' ? changedPaths(task) : [];
  const related = (other: string, relation: string) =>
    editor.hub.call('getTask', { id: other }).then((found): Row => {
      const row = taskRow(editor, found.task, `${parent} ${id} ${relation}`);
      return { ...row, description: `${relation} · ${String(row.description)}`, startsOpen: false };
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
    ...changedFiles.map((path) => fileRow(path, task.folder ?? task.roomFolder)),
  ];
  const waiting = waitingFor.length > 0 && `waits for ${waitingFor.join(', ')}`;
  const hasChildren = [checklist, subtasks, dependsOn, proposals, changedFiles].some(({ length }) => length > 0);
  return {
    id: `${parent} ${id}`,
    target: id,
    label: asText(title, 60),
    description: asFacts([id, nameFor(assignee ?? 'unassigned'), progressOf(task), waiting]),
    tooltip:
      `${title}\nFrom ${nameFor(createdBy)}; ${count(task.notes.length, 'note')}\n\n${(task.summary ?? task.description ?? '').slice(0, 600)}`.trim(),
    iconPath: icon(...STATES[status].icon),
    contextValue: `task.${status}`,
    command: opening('agentOracle.openTask', id),
    ...(hasChildren && { children, startsOpen: status === 'review' }),
  };
}

/** A room's task names its files relative to the project, so these are this machine's copies of them. */
export const changedPaths = ({ changedFiles = [], roomFolder = '' }: TaskView): string[] =>
  changedFiles.map((path) => resolve(roomFolder, path));

function itemRow(item: ChecklistItem): Row {
  const { text, done, command, verification } = item;
  const [symbol, color, state] = done
    ? command
      ? ['verified-filled', 'testing.iconPassed', 'verified']
      : ['check', undefined, 'stated']
    : verification
      ? ['error', 'testing.iconFailed', 'check failed']
      : [command ? 'beaker' : 'circle', undefined, 'to do'];
  return {
    label: asText(text),
    description: state,
    tooltip: `${text}\n${evidenceFor(item)}`.trim(),
    iconPath: icon(symbol, color),
  };
}

function fileRow(path: string, folder: string | undefined): Row {
  const resourceUri = vscode.Uri.file(path);
  return {
    label: asText(basename(path)),
    description: asFacts(['changed', folder && relative(folder, dirname(path))]),
    resourceUri,
    iconPath: vscode.ThemeIcon.File,
    command: opening('vscode.open', resourceUri),
  };
}
