import type { Command } from 'commander';
import { realPathOf } from '../core/base/paths';
import { renderAgents } from '../core/bus/render';
import { renderTask, renderTaskChange, renderTaskList } from '../core/bus/tasks/render';
import { STATUSES } from '../core/bus/tasks/task';
import type { TaskView } from '../core/bus/tasks/taskOperations';
import { submitChecked, tickItem, type Checker } from '../core/work/checks';
import { findProjectRoot } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import type { InputOf } from '../hub/protocol';
import { withHub } from './connect';
import { asNumber, jsonCommand } from './program';
import { interruption, runnerIn } from './project';
import { show, type JsonOption } from './terminal';

interface Options extends JsonOption {
  agent?: string;
}

interface CreateOptions
  extends Options, Pick<InputOf<'createTask'>, 'title' | 'description' | 'createdBy' | 'assignee' | 'budget'> {
  checklist?: string[];
  check?: string[];
  parent?: string;
  dependsOn?: string[];
}

interface ListOptions extends Options, Pick<InputOf<'listTasks'>, 'assignee' | 'createdBy' | 'status' | 'ready'> {
  active?: boolean;
  all?: boolean;
}

interface UpdateOptions extends Options, Omit<InputOf<'updateTask'>, 'id' | 'dependsOn'> {
  dependsOn?: string[] | true;
}

/** A connection to the hub, with the way in which a command's names and ids are completed. */
export interface Session {
  hub: HubClient;
  /** The address under which a `team` command acts. */
  member?: string;
  name: <Given extends string | undefined>(given: Given) => Given | string;
  id: <Given extends string | undefined>(given: Given) => Given | string;
}

/** All that differs between `oracle task` and `oracle team task`. */
interface Variant {
  /** Adds a command. `localOption` is one that makes no sense in a room, where the membership decides. */
  command: (usage: string, description: string, localOption?: [flags: string, description: string]) => Command;
  connect: <Result>(options: Options, action: (session: Session) => Promise<Result>) => Promise<Result>;
  show: typeof show;
}

export function addTaskCommands(program: Command): void {
  const task = program.command('task').description('Hand over work, and review it');
  const command: Variant['command'] = (usage, description, localOption) => {
    const added = jsonCommand(task, usage, description);
    return localOption ? added.option(...localOption) : added;
  };
  const asGiven = <Given>(given: Given) => given;
  defineTaskCommands({
    command,
    connect: (_options, action) => withHub((hub) => action({ hub, name: asGiven, id: asGiven })),
    show,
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
      show(
        { json },
        { agents, tasks },
        () => `${renderAgents(agents, { withUsage: true })}\n\n${renderTaskList(tasks)}`,
      );
    });
}

export function defineTaskCommands({ command, connect, show }: Variant): void {
  const step = (usage: string, description: string) =>
    command(usage, description, ['-a, --agent <name>', 'who takes the step (default: you)']);
  const change = async (
    options: Options,
    action: (session: Session, agent?: string) => Promise<{ task: TaskView }>,
  ) => {
    const result = await connect(options, (session) => action(session, session.member ?? options.agent));
    show(options, result.task, () => renderTaskChange(result));
  };

  command('create', 'Create a task', ['--created-by <name>', 'default: you'])
    .requiredOption('--title <text>')
    .option('--assignee <name>', 'with none, anyone may take it')
    .option('--description <text>')
    .option('--checklist <items...>', 'items that the assignee states are done')
    .option('--check <commands...>', 'items that are ticked only by passing, such as "npm test"')
    .option('--parent <id>')
    .option('--depends-on <ids...>')
    .option('--budget <usd>', 'tell you and its creator at 80% and 100% of this', asNumber)
    .action(({ title, description, budget, checklist = [], check = [], ...options }: CreateOptions) =>
      change(options, ({ hub, member, name, id }) =>
        hub.call('createTask', {
          title,
          description,
          budget,
          createdBy: member ?? options.createdBy,
          assignee: name(options.assignee),
          checklist: [...checklist, ...check.map((text) => ({ text, command: text }))],
          parentId: id(options.parent),
          dependsOn: options.dependsOn?.map(id),
        }),
      ),
    );

  command('list', 'List the tasks here', ['--all', 'of every project'])
    .option('--assignee <name>')
    .option('--created-by <name>')
    .option('--status <state>', STATUSES.join(', '))
    .option('--active', 'neither done nor cancelled')
    .option('--ready', 'unassigned, with every dependency done')
    .action(
      async ({ assignee, createdBy, status, active: activeOnly, ready, all: allProjects, ...options }: ListOptions) => {
        const filters = { status, activeOnly, ready, allProjects };
        const { tasks } = await connect(options, ({ hub, member, name }) =>
          hub.call('listTasks', { ...filters, member, assignee: name(assignee), createdBy: name(createdBy) }),
        );
        show(options, tasks, () => renderTaskList(tasks));
      },
    );

  command('get <id>', 'Show a task in full').action(async (given: string, options: Options) => {
    const found = await connect(options, ({ hub, id }) => hub.call('getTask', { id: id(given) }));
    show(options, found.task, () => renderTask(found.task));
  });

  step('update <id>', 'Add a note, set the state, take the task, reassign or edit it')
    .option('--title <text>')
    .option('--description <text>', '"" removes it')
    .option('--note <text>')
    .option('--status <state>', 'pending, in_progress, blocked or cancelled')
    .option('--assignee <name>', 'reassign it; "" for nobody')
    .option('--depends-on [ids...]', 'replace its dependencies')
    .option('--budget <usd>', '0 removes it', asNumber)
    .action((given: string, { title, description, note, status, assignee, dependsOn, ...options }: UpdateOptions) =>
      change(options, ({ hub, name, id }, agent) => {
        const dependencies = dependsOn === true ? [] : dependsOn?.map(id);
        const update = { title, description, note, status, assignee: name(assignee), dependsOn: dependencies };
        return hub.call('updateTask', { id: id(given), agent, ...update, budget: options.budget });
      }),
    );

  step('check', 'Tick an item as the assignee, running its command if it has one')
    .argument('<id>')
    .argument('<index>', 'from 0', asNumber)
    .option('--undo', 'untick it')
    .action((given: string, index: number, { undo, ...options }: Options & { undo?: boolean }) =>
      change(options, ({ hub, id }, agent) => tickItem(checkerOf(hub), { id: id(given), index, done: !undo, agent })),
    );

  step('submit <id>', 'Submit a task for review')
    .requiredOption('--summary <text>')
    .action((given: string, { summary, ...options }: Options & { summary: string }) =>
      change(options, ({ hub, id }, agent) => submitChecked(checkerOf(hub), { id: id(given), summary, agent })),
    );

  step('close <id>', 'Approve a task that is in review')
    .option('--reject', 'send it back instead')
    .option('--note <text>')
    .action((given: string, { reject, note, ...options }: Options & { reject?: boolean; note?: string }) =>
      change(options, ({ hub, id }, agent) => hub.call('closeTask', { id: id(given), approved: !reject, note, agent })),
    );
}

function checkerOf(hub: HubClient): Checker {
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
