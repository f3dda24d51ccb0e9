// The commands that take a task from its own worktree to merged code.
import { Option, type Command } from 'commander';
import { action, renderLines } from '../core/base/actions';
import { clientsWith, namesOf } from '../clients/clients';
import { isRunByAgent } from '../clients/footprint';
import { startAgent } from '../clients/startAgent';
import { describeError, Refusal } from '../core/base/errors';
import { findingsOf, renderTaskChange, type TaskReport } from '../core/bus/tasks/render';
import { MERGE_METHODS, type MergeMethod } from '../core/settings/schema';
import { cancelTask } from '../core/work/cancel';
import { mergeTask, type MergeOptions } from '../core/work/merge';
import { removeWorktree } from '../core/work/removeWorktree';
import { rememberFor } from '../core/work/repositorySettings';
import { startTask } from '../core/work/start';
import { findPlace } from '../core/workspace/worktree';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { describeQueue } from './queue/control';
import { show, warn, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

const SETUP_HELP =
  'what readies each checkout of this repository from now on; "" for nothing (default: by its lockfile)';

interface StartFlags extends JsonOption {
  agent?: string;
  assignee?: string;
  fresh?: boolean;
  branch?: string;
  setup?: string;
  client?: string;
  launch: boolean;
}

export function addStartCommand(task: Command): void {
  jsonCommand(task, 'start <id> [client-arguments...]', 'Give a task a worktree and a branch, and start an agent there')
    .option('-a, --agent <name>', 'who starts it: its creator or human (default: you)')
    .option('--assignee <name>', "the agent's name (default: its assignee, or a new one)")
    .option('--fresh', 'hand it to a new conversation, with the notes so far')
    .option('--branch <name>', 'default: made from the title')
    .option('--setup <command>', SETUP_HELP)
    .addOption(
      new Option('--client <name>', 'default: the first that is installed and connected').choices(
        namesOf(clientsWith('launcher')),
      ),
    )
    .option('--no-launch', 'only prepare it')
    .addHelpText('after', '\nArguments after -- go to the client.')
    .action(start);
}

async function start(id: string, args: string[], { launch, fresh, json, ...flags }: StartFlags): Promise<void> {
  const { setup } = flags;
  const afterDashes = process.argv.includes('--') ? process.argv.length - process.argv.indexOf('--') - 1 : 0;
  if (args.length > afterDashes)
    throw new Refusal(
      'invalid_argument',
      `One task is started at a time, and ${args[0] ?? ''} was given too.`,
      'Arguments for the client go after --.',
    );
  assertMayChooseSetup(setup);
  if (launch && (await describeQueue(findPlace(process.cwd()).project))?.running.some(({ task }) => task === id))
    throw new Refusal('agent_running', `The queue is at work on ${id}.`, action('stopQueue'));
  const options = { ...flags, id, isFresh: fresh };
  const say = (message: string) => warn(`Warning: ${message}`);
  const { started, run } = await withHub(async (hub) =>
    launch
      ? startAgent(workContextOf(hub), { ...options, onUnconnected: (error) => say(describeError(error, 'terminal')) })
      : { started: await startTask(workContextOf(hub), { ...options, isLaunched: false }), run: undefined },
  );
  if (setup !== undefined)
    rememberFor(process.env, currentSettings(), 'worktreeSetup', findPlace(started.worktree).project, setup);

  const { task, worktree, branch, agent, folder, findings, warning } = started;
  const byHand = launch ? [] : [action('startTask', task.id)];
  show({ json }, { ...jsonOf(started), worktree, branch, agent, folder, port: started.port }, () =>
    renderTaskChange({
      task,
      warning,
      findings: [`${agent} works in ${folder}, on the branch ${branch}.`, ...(findings ?? []), ...byHand],
    }),
  );
  if (!run) return;
  process.exitCode = await run({ args, warn: say });
  // If it was merged or cancelled meanwhile, the worktree was kept only for this agent.
  process.chdir(started.checkout);
  const removal = await withHub((hub) => removeWorktree(workContextOf(hub), task.id));
  if (removal.length > 0) warn(renderLines(removal));
}

function assertMayChooseSetup(setup: string | undefined): void {
  if (setup !== undefined && isRunByAgent(process.env))
    throw new Refusal('not_permitted', 'The set-up command is for the user to choose.', 'Leave out --setup.');
}

type MergeFlags = JsonOption & Omit<MergeOptions, 'id' | 'method'> & Partial<Record<MergeMethod, boolean>>;

export function addMergeCommand(task: Command): void {
  const method = (name: MergeMethod, description: string) =>
    new Option(`--${name}`, description).conflicts(MERGE_METHODS.filter((other) => other !== name));
  jsonCommand(task, 'merge <id>', 'Merge an approved task, if its checks pass in a clean checkout of the result')
    .option('-a, --agent <name>', 'who merges it: its creator or human (default: you)')
    .option('-m, --message <text>', 'for the commit that lands (default: its title and summary)')
    .addOption(method('merge', 'keep its commits behind a merge commit (default, unless "mergeMethod" says otherwise)'))
    .addOption(method('squash', 'land it as one commit'))
    .addOption(method('rebase', 'land its commits one after another'))
    .option('--into <branch>', 'default: the branch from which it started')
    .option('--setup <command>', SETUP_HELP)
    .option('--only-own-checks', 'leave out the checks of the tasks that were merged since it was made')
    .option('--allow-secrets', 'go on though it brings what looks like secrets; only the user may')
    .option('--already-merged', 'only record that it was merged some other way')
    .action(async (id: string, { json, ...flags }: MergeFlags) => {
      assertMayChooseSetup(flags.setup);
      const options = { ...flags, id, method: MERGE_METHODS.find((name) => flags[name]) };
      const report = await withHub((hub) => mergeTask(workContextOf(hub), options));
      const project = report.task.submission?.project;
      if (flags.setup !== undefined && project)
        rememberFor(process.env, currentSettings(), 'worktreeSetup', project, flags.setup);
      const findings = [`It is in ${report.task.target ?? 'its target'}.`, ...(report.findings ?? [])];
      show({ json }, jsonOf(report), () => renderTaskChange({ ...report, findings }));
    });
}

export function addCancelCommand(task: Command): void {
  jsonCommand(task, 'cancel <ids...>', 'Give tasks up: keep their work for task diff, and remove their worktrees')
    .option('-a, --agent <name>', 'who cancels them: their creator or human (default: you)')
    .option('--note <text>')
    .action(async (ids: string[], { json, ...flags }: JsonOption & { agent?: string; note?: string }) => {
      const reports = await withHub(async (hub) => {
        // So that a mistyped id cancels none.
        for (const id of ids) await hub.call('prepareCancel', { ...flags, id });
        const [context, done] = [workContextOf(hub), [] as TaskReport[]];
        for (const id of new Set(ids)) done.push(await cancelTask(context, { ...flags, id }));
        return done;
      });
      show({ json }, reports.map(jsonOf), () => reports.map((report) => renderTaskChange(report)).join('\n'));
    });
}

/** For `--json`: the task's own fields, and what was found on the way. */
export const jsonOf = (report: TaskReport) => ({ ...report.task, ...findingsOf(report), warning: report.warning });
