import * as vscode from 'vscode';
import { oneLine } from '../../core/base/text';
import { renderItem, renderProposal, renderVote } from '../../core/bus/tasks/render';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { closeChecked } from '../../core/work/review';
import { personsWorkContext } from '../../hub/workContext';
import { documentUri, liveDocuments, targetOf, type Target } from '../documents';
import type { Commands, Editor } from '../editor';
import { ask, asText, choose, chooseLabel, confirm } from '../text';
import { nameFor } from '../views/inbox';
import { clicked, type Row } from '../views/liveView';
import { changedPaths, STATES } from '../views/tasks';
import { chooseAgent } from './agents';
import { indented } from './threads';

const SCHEME = 'agent-oracle-task';
const MAX_FILES_OPENED = 20;
const ANYONE = { 'Anyone May Take It': '' };

function describeTask(task: TaskView): string {
  const { id, title, status, createdBy, assignee, checklist, notes, history, proposals, changedFiles = [] } = task;
  const when = (ts: string) => new Date(ts).toLocaleString();
  const sections: Record<string, (string | undefined)[]> = {
    Description: [task.description],
    Summary: [task.summary],
    Checklist: checklist.flatMap((item) => [renderItem(item), item.verification?.output.replace(/^/gm, '    │ ')]),
    'Depends on': task.dependsOn,
    Subtasks: task.subtasks.map((child) => `${child.id} ${child.status}`),
    'Changed files': changedFiles.map((path) => vscode.workspace.asRelativePath(path)),
    Proposals: proposals.map((proposal) => `${renderProposal(proposal)}\n${indented(proposal.proposedAction)}`),
    Notes: notes.map(({ ts, agent, text }) => `${nameFor(agent)}, ${when(ts)}:\n${indented(text)}`),
    History: history.map(({ ts, agent, step }) => `${when(ts)}  ${nameFor(agent)} ${step}`),
  };
  const body = Object.entries(sections).flatMap(([heading, lines]) =>
    lines.some(Boolean) ? [`▸ ${heading}\n${indented(lines.filter(Boolean).join('\n'))}\n`] : [],
  );
  return [
    `■ ${oneLine(title)}\n${id} · ${STATES[status].words} · from ${nameFor(createdBy)} to ${nameFor(assignee ?? 'anyone')}\n`,
    ...body,
  ].join('\n');
}

export function registerTasks(editor: Editor): void {
  liveDocuments(editor, SCHEME, ['tasks'], async (id) => {
    const { task, roomNote } = await editor.hub.call('getTask', { id });
    return [describeTask(task), roomNote].filter(Boolean).join('\n');
  });
}

/** From the palette, with no task open, the person picks one. */
async function taskId({ hub, projects }: Editor, argument: Target, status?: 'review'): Promise<string> {
  const id = targetOf(argument, SCHEME);
  if (id !== undefined) return id;
  const { tasks } = await hub.call('listTasks', { status, activeOnly: true, allProjects: true, projects: projects() });
  if (tasks.length === 0) throw new Error(`No task is ${status ? 'in review' : 'active'}.`);
  const items = tasks.map((task) => ({ label: asText(task.title), description: task.id }));
  return (await choose(items, 'Which task?')).description;
}

export const taskCommands: Commands = {
  async openTask(editor, argument: Target) {
    const id = await taskId(editor, argument);
    await vscode.window.showTextDocument(documentUri(SCHEME, `Task ${id}`, id));
  },

  async createTask(editor, row?: Row) {
    const title = await ask({ title: 'New Task', placeHolder: 'What is to be done?', required: true });
    const assignee = row?.contextValue?.startsWith('agent')
      ? row.target
      : await chooseAgent(editor, 'Assign it to', ANYONE);
    const items = await ask({ title: 'Checklist (optional)', placeHolder: 'Items, separated by semicolons' });
    const command = (
      await ask({ title: 'Check (optional)', placeHolder: 'A command that must pass, such as npm test' })
    ).trim();
    const checklist = [
      ...items.split(';').filter((item) => item.trim()),
      ...(command ? [{ text: command, command }] : []),
    ];
    await editor.hub.call('createTask', { title, assignee: assignee || undefined, checklist });
  },

  async approveTask(editor, argument: Target) {
    const id = await taskId(editor, argument, 'review');
    const [folder = process.cwd()] = editor.folders();
    const given = { env: process.env, settings: editor.settings(), folder, signal: new AbortController().signal };
    await closeChecked(personsWorkContext(editor.hub, given), { id, approved: true }, { mayRunChecks: false });
  },

  async rejectTask(editor, argument: Target) {
    const id = await taskId(editor, argument, 'review');
    const note = await ask({ title: `Reject ${asText(id)}`, placeHolder: 'What must change?', required: true });
    await editor.hub.call('closeTask', { id, approved: false, note });
  },

  async reassignTask(editor, argument: Target) {
    const id = await taskId(editor, argument);
    await editor.hub.call('updateTask', { id, assignee: await chooseAgent(editor, 'Assign it to', ANYONE) });
  },

  async cancelTask(editor, argument: Target) {
    const id = await taskId(editor, argument);
    await confirm(`Cancel task ${id}? Reassigning it opens it again.`, 'Cancel Task');
    await editor.hub.call('updateTask', { id, status: 'cancelled' });
  },

  async openChangedFiles(editor, argument: Target) {
    const { task } = await editor.hub.call('getTask', { id: await taskId(editor, argument, 'review') });
    const changedFiles = changedPaths(task);
    if (changedFiles.length === 0)
      return void vscode.window.showInformationMessage('No changed file was found when it was submitted.');
    // One that the assignee deleted cannot be opened.
    for (const path of changedFiles.slice(0, MAX_FILES_OPENED))
      await vscode.window.showTextDocument(vscode.Uri.file(path), { preview: false }).then(undefined, () => undefined);
    if (changedFiles.length > MAX_FILES_OPENED)
      void vscode.window.showInformationMessage(`Opened the first ${MAX_FILES_OPENED}. The Tasks view lists them all.`);
  },

  async vote({ hub }, row: Row) {
    const { target: proposalId = '' } = clicked(row);
    const decision = await chooseLabel(['approve', 'reject', 'abstain'], 'Your vote');
    const justification = await ask({ title: 'Why? (optional)' });
    const outcome = await hub.call('vote', { proposalId, decision, justification });
    vscode.window.setStatusBarMessage(asText(renderVote(outcome), 200), 6000);
  },
};
