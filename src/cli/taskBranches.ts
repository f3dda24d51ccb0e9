// The commands that give a task a worktree of its own, and take it away.
import { Option, type Command } from 'commander';
import { action, renderLines } from '../core/base/actions';
import { clientsWith, namesOf } from '../clients/clients';
import { isRunByAgent } from '../clients/footprint';
import { startAgent } from '../clients/startAgent';
import { describeError, Refusal } from '../core/base/errors';
import { findingsOf, renderTaskChange, type TaskReport } from '../core/bus/tasks/render';
import { cancelTask } from '../core/work/cancel';
import { removeWorktree } from '../core/work/removeWorktree';
import { rememberFor } from '../core/work/repositorySettings';
import { startTask } from '../core/work/start';
import { findPlace } from '../core/workspace/worktree';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { clientArguments, jsonCommand } from './program';
import { describeQueue } from '../hub/queue/control';
import { show, warn, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

export const SETUP_HELP =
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
  if (args.length > clientArguments().length)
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

export function assertMayChooseSetup(setup: string | undefined): void {
  if (setup !== undefined && isRunByAgent(process.env))
    throw new Refusal('not_permitted', 'The set-up command is for the user to choose.', 'Leave out --setup.');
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
