import type { Command } from 'commander';
import { realPathOf } from '../core/base/paths';
import { renderAgents } from '../core/bus/render';
import { renderTask, renderTaskChange, renderTaskList } from '../core/bus/tasks/render';
import { STATUSES, type Status } from '../core/bus/tasks/task';
import type { TaskView } from '../core/bus/tasks/taskOperations';
import { submitChecked, tickItem, type Checker } from '../core/work/checks';
import { findProjectRoot } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import { withHub } from './connect';
import { asNumber } from './program';
import { interruption, runnerIn } from './project';
import { show, type JsonOption } from './terminal';

interface Acting extends JsonOption {
  agent?: string;
}

export interface CreateOptions extends JsonOption {
  title: string;
  createdBy?: string;
  assignee?: string;
  description?: string;
  checklist?: string[];
  check?: string[];
  parent?: string;
  dependsOn?: string[];
}

export interface ListOptions extends JsonOption {
  assignee?: string;
  createdBy?: string;
  status?: Status;
  active?: boolean;
  ready?: boolean;
  all?: boolean;
}

export const withDraftOptions = (command: Command): Command =>
  command
    .requiredOption('--title <text>')
    .option('--assignee <name>', 'with none, anyone may take it')
    .option('--description <text>')
    .option('--checklist <items...>', 'items that the assignee states are done')
    .option('--check <commands...>', 'items that are ticked only by passing, such as "npm test"')
    .option('--parent <id>')
    .option('--depends-on <ids...>');

export const checklistFrom = ({ checklist = [], check = [] }: CreateOptions) => [
  ...checklist,
  ...check.map((text) => ({ text, command: text })),
];

export function checkerOf(hub: HubClient): Checker {
  const folder = findProjectRoot(realPathOf(process.cwd()));
  return {
    hub,
    env: process.env,
    signal: interruption(),
    folder,
    runnerFor: (at) => runnerIn(at, hub),
    assertAllowed: () => undefined,
  };
}

async function change(options: JsonOption, action: (hub: HubClient) => Promise<{ task: TaskView }>): Promise<void> {
  const result = await withHub(action);
  show(options, result.task, () => renderTaskChange(result));
}

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('Hand over work, and review it');
  const command = (usage: string, description: string) =>
    task.command(usage).description(description).option('--json', 'print JSON');
  const step = (usage: string, description: string) =>
    command(usage, description).option('-a, --agent <name>', 'who takes the step (default: you)');

  withDraftOptions(command('create', 'Create a task'))
    .option('--created-by <name>', 'default: you')
    .action(({ parent: parentId, json, ...draft }: CreateOptions) =>
      change({ json }, (hub) => hub.call('createTask', { ...draft, parentId, checklist: checklistFrom(draft) })),
    );

  command('list', "List this project's tasks")
    .option('--assignee <name>')
    .option('--created-by <name>')
    .option('--status <state>', STATUSES.join(', '))
    .option('--active', 'neither done nor cancelled')
    .option('--ready', 'unassigned, with every dependency done')
    .option('--all', 'of every project')
    .action(async ({ active: activeOnly, all: allProjects, json, ...filters }: ListOptions) => {
      const { tasks } = await withHub((hub) => hub.call('listTasks', { ...filters, activeOnly, allProjects }));
      show({ json }, tasks, () => renderTaskList(tasks));
    });

  command('board', 'Show the agents, and the active tasks by state')
    .option('--created-by <name>')
    .option('--all', 'of every project')
    .action(async ({ createdBy, all: allProjects, json }: ListOptions) => {
      const { agents, tasks } = await withHub(async (hub) => ({
        ...(await hub.call('agents', {})),
        ...(await hub.call('listTasks', { createdBy, allProjects, activeOnly: true })),
      }));
      tasks.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
      show({ json }, { agents, tasks }, () => `${renderAgents(agents)}\n\n${renderTaskList(tasks)}`);
    });

  command('get <id>', 'Show a task in full').action(async (id: string, options: JsonOption) => {
    const found = await withHub((hub) => hub.call('getTask', { id }));
    show(options, found.task, () => renderTask(found.task));
  });

  step('update <id>', 'Add a note, set the state, take the task or reassign it')
    .option('--note <text>')
    .option('--status <state>', 'pending, in_progress, blocked or cancelled')
    .option('--assignee <name>', 'reassign it; "" for nobody')
    .option('--depends-on [ids...]', 'replace its dependencies')
    .action(
      (
        id: string,
        {
          json,
          dependsOn,
          ...update
        }: Acting & { note?: string; status?: Status; assignee?: string; dependsOn?: string[] | true },
      ) =>
        change({ json }, (hub) =>
          hub.call('updateTask', { id, ...update, dependsOn: dependsOn === true ? [] : dependsOn }),
        ),
    );

  step('check', 'Tick an item as the assignee, running its command if it has one')
    .argument('<id>')
    .argument('<index>', 'from 0', asNumber)
    .option('--undo', 'untick it')
    .action((id: string, index: number, options: Acting & { undo?: boolean }) =>
      change(options, (hub) => tickItem(checkerOf(hub), { id, index, done: !options.undo, agent: options.agent })),
    );

  step('submit <id>', 'Submit a task for review')
    .requiredOption('--summary <text>')
    .action((id: string, { json, ...submission }: Acting & { summary: string }) =>
      change({ json }, (hub) => submitChecked(checkerOf(hub), { id, ...submission })),
    );

  step('close <id>', 'Approve a task that is in review')
    .option('--reject', 'send it back instead')
    .option('--note <text>')
    .action((id: string, { json, reject, ...rest }: Acting & { reject?: boolean; note?: string }) =>
      change({ json }, (hub) => hub.call('closeTask', { id, approved: !reject, ...rest })),
    );
}
