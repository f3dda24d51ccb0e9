import { Option, type Command } from 'commander';
import { Refusal } from '../core/base/errors';
import { MAX_LISTED_AGENTS } from '../core/bus/agents/roster';
import { renderAgents } from '../core/bus/render';
import { renderTask, renderTaskChange, renderTaskList, type TaskReport } from '../core/bus/tasks/render';
import { parseComment, STATUSES } from '../core/bus/tasks/task';
import { createFromPlan } from '../core/queue/backlog';
import { createFromIssues } from '../core/queue/issues';
import { createTask, updateTask } from '../core/work/begin';
import { tickItem } from '../core/work/checks';
import type { WorkContext } from '../core/work/context';
import { diffOf, renderDiff } from '../core/work/diff';
import { getTask, listTasks, withFreshReport } from '../core/work/inspect';
import { closeChecked } from '../core/work/review';
import { submitChecked } from '../core/work/submit';
import { findPlace } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import type { InputOf } from '../hub/protocol';
import { editedChecklist, itemsOf, type ChecklistOptions } from './checklistOptions';
import { withHub } from './connect';
import { asNumber, jsonCommand } from './program';
import { addAnswerCommand } from './queue/commands';
import { addCancelCommand, addStartCommand, jsonOf } from './taskBranches';
import { addMergeCommands } from './taskLanding';
import { parseIssueNumber, readPlanFile, renderPlanned } from './taskPlan';
import { addPruneCommand } from './taskPrune';
import { addReviewCommand } from './taskReview';
import { show, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

interface Options extends JsonOption {
  agent?: string;
}

interface CreateOptions
  extends
    Options,
    Omit<ChecklistOptions, 'check'>,
    Partial<Pick<InputOf<'createTask'>, 'title' | 'description' | 'createdBy' | 'assignee' | 'budget' | 'minutes'>> {
  check?: string[] | false;
  from?: string;
  fromIssue?: string[];
  fromLabel?: string;
  parent?: string;
  dependsOn?: string[];
}

interface ListOptions
  extends Options, Pick<InputOf<'listTasks'>, 'assignee' | 'createdBy' | 'status' | 'ready' | 'search'> {
  active?: boolean;
  all?: boolean;
}

interface UpdateOptions
  extends Options, ChecklistOptions, Omit<InputOf<'updateTask'>, 'id' | 'dependsOn' | 'checklist'> {
  dependsOn?: string[] | true;
  removeItem?: string[];
}

interface CloseOptions extends Options {
  reject?: boolean;
  note?: string;
  comment?: string[];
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
  const task = program.command('task').description('Give work to an agent, then review and merge it');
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
  const local = (name: string) => task.commands.find((each) => each.name() === name);
  for (const name of ['create', 'update'])
    local(name)?.option('--minutes <n>', 'for how long the queue lets its worker work; 0 for no limit', asNumber);
  const from = new Option('--from <file>', 'create the tasks of a Markdown plan; - for standard input');
  const fromIssue = new Option('--from-issue <numbers...>', "import these of the repository's issues on GitHub");
  const fromLabel = new Option('--from-label <label>', 'import its open issues that have this label');
  local('create')?.addOption(from.conflicts(['title', 'description']));
  for (const option of [fromIssue, fromLabel])
    local('create')?.addOption(option.conflicts(['title', 'description', 'from']));
  addStartCommand(task);
  addAnswerCommand(task);
  addReviewCommand(task);
  addMergeCommands(task);
  addCancelCommand(task);
  addPruneCommand(task);

  command('board', 'Show the agents, and the active tasks by state')
    .option('--created-by <name>')
    .option('--all', 'of every project')
    .action(async ({ createdBy, all: allProjects, json }: ListOptions) => {
      const { agents, omitted, tasks } = await withHub(async (hub) => ({
        ...(await hub.call('agents', { limit: json ? undefined : MAX_LISTED_AGENTS })),
        ...(await listTasks(workContextOf(hub), { createdBy, allProjects, activeOnly: true, unmerged: true })),
      }));
      tasks.sort((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status));
      const here = findPlace(process.cwd()).project;
      const shown = agents.filter(
        ({ state, project = here }) => allProjects || state !== 'offline' || project === here,
      );
      show(
        { json },
        { agents, tasks },
        () => `${renderAgents(shown, { withUsage: true, omitted })}\n\n${renderTaskList(tasks)}`,
      );
    });
}

export function defineTaskCommands({ command, connect, show }: Variant): void {
  const step = (usage: string, description: string) =>
    command(usage, description, ['-a, --agent <name>', 'who takes the step (default: you)']);
  const change = async (
    options: Options,
    action: (session: Session & { work: WorkContext }, agent?: string) => Promise<TaskReport>,
  ) => {
    const result = await connect(options, async (session) => {
      const work = workContextOf(session.hub);
      return withFreshReport(work, await action({ ...session, work }, session.member ?? options.agent));
    });
    show(options, jsonOf(result), () => renderTaskChange(result));
  };

  command('create', 'Create a task', ['--created-by <name>', 'default: you'])
    .option('--title <text>')
    .option('--assignee <name>', 'with none, anyone may take it')
    .option('--description <text>')
    .option('--checklist <items...>', 'items that the assignee states are done')
    .option('--check <commands...>', 'items that are ticked only by passing (default: the "defaultChecks" setting)')
    .option('--no-check', 'give it none')
    .option('--folder <path>', 'the subfolder in which those run')
    .option('--parent <id>')
    .option('--depends-on <ids...>')
    .option('--budget <usd>', 'the queue stops its worker at this; others only bring a warning', asNumber)
    .action(
      async ({ title, description, budget, minutes, from, fromIssue, fromLabel, check, ...given }: CreateOptions) => {
        const options = { ...given, check: check || undefined };
        const checklist = itemsOf(options);
        if ((from ?? fromIssue ?? fromLabel) !== undefined) {
          const { createdBy, assignee, parent: parentId, dependsOn, checklist: items } = options;
          const checks = check === undefined ? undefined : checklist.flatMap(({ command }) => command ?? []);
          const common = { createdBy, assignee, parentId, dependsOn, items, checks, budget, minutes };
          const text = from === undefined ? undefined : await readPlanFile(from);
          const issues = { numbers: fromIssue?.map(parseIssueNumber) ?? [], label: fromLabel };
          const made = await connect(options, ({ hub }) =>
            text === undefined
              ? createFromIssues(workContextOf(hub), issues, common)
              : createFromPlan(workContextOf(hub), text, common),
          );
          return show(options, made.tasks, () => renderPlanned(made));
        }
        if (title === undefined) throw new Refusal('usage', 'A task needs a --title.');
        await change(options, ({ work, member, name, id }) => {
          const links = { parentId: id(options.parent), dependsOn: options.dependsOn?.map(id) };
          const names = { createdBy: member ?? options.createdBy, assignee: name(options.assignee) };
          const draft = { title, description, budget, minutes, checklist, ...names, ...links };
          return createTask(work, draft, check === false);
        });
      },
    );

  command('list', 'List the tasks here', ['--all', 'of every project'])
    .option('--assignee <name>')
    .option('--created-by <name>')
    .option('--status <state>', STATUSES.join(', '))
    .option('--active', 'neither done nor cancelled')
    .option('--ready', 'unassigned, with every dependency done')
    .option('--search <text>', 'with each of these words, finished ones too')
    .action(
      async ({ assignee, createdBy, status, active: activeOnly, ready, all: allProjects, ...options }: ListOptions) => {
        const filters = { search: options.search, status, activeOnly, ready, allProjects };
        const { tasks } = await connect(options, ({ hub, member, name }) =>
          listTasks(workContextOf(hub), { ...filters, member, assignee: name(assignee), createdBy: name(createdBy) }),
        );
        show(options, tasks, () => renderTaskList(tasks));
      },
    );

  command('get <id>', 'Show a task in full').action(async (given: string, options: Options) => {
    const found = await connect(options, ({ hub, id }) => getTask(workContextOf(hub), id(given)));
    show(options, found.task, () => renderTask(found.task));
  });

  command('diff <id>', 'Show what a task has changed')
    .option('--stat', 'only the files, with their line counts')
    .option('--since-review', 'only what is new since it was last approved or rejected')
    .action(
      async (given: string, { stat, sinceReview, ...options }: Options & { stat?: boolean; sinceReview?: boolean }) => {
        const diff = await connect(options, ({ hub, id }) =>
          diffOf(workContextOf(hub), id(given), { sinceReview, withPatch: !stat }),
        );
        const { change: found, ...rest } = diff;
        show(options, { ...rest, files: [], ...found }, () => renderDiff(diff));
      },
    );

  step('update <id>', 'Add a note, set the state, take the task, reassign or edit it')
    .option('--title <text>')
    .option('--description <text>', '"" removes it')
    .option('--note <text>')
    .option('--status <state>', 'pending, in_progress, blocked or cancelled')
    .option('--assignee <name>', 'reassign it; "" for nobody')
    .option('--depends-on [ids...]', 'replace its dependencies')
    .option('--checklist <items...>', 'add items that the assignee states are done')
    .option('--check <commands...>', 'add items that are ticked only by passing')
    .option('--folder <path>', 'the subfolder in which those run')
    .option('--remove-item <indexes...>', 'from 0')
    .option('--budget <usd>', '0 removes it', asNumber)
    .action((given: string, { title, description, note, status, assignee, dependsOn, ...options }: UpdateOptions) =>
      change(options, async ({ work, name, id }, agent) => {
        const dependencies = dependsOn === true ? [] : dependsOn?.map(id);
        const update = { title, description, note, status, assignee: name(assignee), dependsOn: dependencies };
        const checklist = await editedChecklist(work, id(given), options);
        return updateTask(work, {
          id: id(given),
          agent,
          ...update,
          checklist,
          budget: options.budget,
          minutes: options.minutes,
        });
      }),
    );

  step('check', 'Tick an item as the assignee, running its command if it has one')
    .argument('<id>')
    .argument('<index>', 'from 0', asNumber)
    .option('--undo', 'untick it')
    .action((given: string, index: number, { undo, ...options }: Options & { undo?: boolean }) =>
      change(options, ({ work, id }, agent) => tickItem(work, { id: id(given), index, done: !undo, agent })),
    );

  step('submit <id>', 'Submit a task for review')
    .requiredOption('--summary <text>')
    .action((given: string, { summary, ...options }: Options & { summary: string }) =>
      change(options, ({ work, id }, agent) => submitChecked(work, { id: id(given), summary, agent })),
    );

  step('close <id>', 'Approve a task that is in review, running its checks again if its files have changed')
    .option('--reject', 'send it back instead')
    .option('--note <text>')
    .option('--comment <comments...>', 'on a file or one of its lines, such as "src/a.ts:12: rename this"')
    .action((given: string, { reject, note, comment, ...options }: CloseOptions) =>
      change(options, ({ work, id }, agent) => {
        const review = { id: id(given), approved: !reject, note, comments: comment?.map(parseComment), agent };
        return closeChecked(work, review, { mayRunChecks: true });
      }),
    );
}
