// The commands that take a task from its own worktree to merged code.
import { Option, type Command } from 'commander';
import { isRunByAgent } from '../clients/footprint';
import { findClient, LAUNCHERS, readyClients, type LauncherName } from '../clients/launchers';
import { Refusal } from '../core/base/errors';
import { renderTaskChange, type TaskReport } from '../core/bus/tasks/render';
import { firstPrompt } from '../core/work/firstPrompt';
import { mergeTask, type MergeOptions } from '../core/work/merge';
import { startTask } from '../core/work/start';
import { removeWorktree } from '../core/work/taskWorktree';
import { rememberSetup } from '../core/work/worktreeSetup';
import { findPlace } from '../core/workspace/worktree';
import { withHub } from './connect';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { confirm, show, warn, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

interface StartFlags extends JsonOption {
  agent?: string;
  assignee?: string;
  fresh?: boolean;
  branch?: string;
  setup?: string;
  client?: LauncherName;
  launch: boolean;
}

export function addStartCommand(task: Command): void {
  jsonCommand(task, 'start <id> [client-arguments...]', 'Give a task a worktree and a branch, and start an agent there')
    .option('-a, --agent <name>', 'who starts it: its creator or human (default: you)')
    .option('--assignee <name>', "the agent's name (default: its assignee, or a new one)")
    .option('--fresh', 'hand it to a new conversation, with the notes so far')
    .option('--branch <name>', 'default: made from the title')
    .option('--setup <command>', 'what readies each new worktree of this repository, such as "npm ci"; "" for nothing')
    .addOption(
      new Option('--client <name>', 'default: the first that is installed and connected').choices(
        Object.keys(LAUNCHERS),
      ),
    )
    .option('--no-launch', 'only prepare it')
    .addHelpText('after', '\nArguments after -- go to the client.')
    .action(start);
}

async function start(
  id: string,
  args: string[],
  { client: clientName, launch, fresh, json, ...flags }: StartFlags,
): Promise<void> {
  if (flags.setup !== undefined && isRunByAgent(process.env))
    throw new Refusal('not_permitted', 'The set-up command is for the user to choose.', 'Start it without --setup.');
  const usual = () => readyClients(process.env, findPlace(process.cwd()).project)[0] ?? 'claude';
  const client = launch ? findClient(clientName ?? usual(), process.env) : undefined;
  let { setup } = flags;
  const offerSetup = async (command: string) => {
    if (!json && (await confirm(`Run "${command}" in each new worktree of this repository?`))) setup = command;
    return setup !== undefined;
  };
  const started = await withHub((hub) =>
    startTask(workContextOf(hub), { ...flags, id, isFresh: fresh, isLaunched: launch, offerSetup }),
  );
  if (setup !== undefined) rememberSetup(process.env, currentSettings(), started.checkout, setup);

  const { task, worktree, branch, agent, folder, sessions, findings, warning } = started;
  const byHand = launch ? [] : [`To start ${agent} there: oracle task start ${task.id}`];
  show({ json }, { ...jsonOf(started), worktree, branch, agent, folder }, () =>
    renderTaskChange({
      task,
      warning,
      findings: [`${agent} works in ${folder}, on the branch ${branch}.`, ...(findings ?? []), ...byHand],
    }),
  );
  if (!client) return;
  const unconnected = client.whyUnconnected(started.checkout);
  if (unconnected) warn(`Warning: ${unconnected}`);
  process.exitCode = await client.run({
    agent,
    checkout: started.checkout,
    folder,
    worktree,
    sessions,
    args,
    warn: (message) => warn(`Warning: ${message}`),
    prompt: (isResumed) => firstPrompt(started, isResumed),
  });
  // If it was merged meanwhile, the worktree was kept only for this agent.
  process.chdir(started.checkout);
  (await withHub((hub) => removeWorktree(workContextOf(hub), task.id))).forEach(warn);
}

export function addMergeCommand(task: Command): void {
  jsonCommand(task, 'merge <id>', 'Merge an approved task, if its checks pass on the merged files')
    .option('-a, --agent <name>', 'who merges it: its creator or human (default: you)')
    .option('-m, --message <text>', 'for the commit of what is uncommitted (default: its title and summary)')
    .option('--into <branch>', 'default: the branch from which it started')
    .option('--only-own-checks', 'leave out the checks of the tasks that were merged since it was made')
    .option('--already-merged', 'only record that it was merged some other way')
    .action(async (id: string, { json, ...flags }: JsonOption & Omit<MergeOptions, 'id'>) => {
      const report = await withHub((hub) => mergeTask(workContextOf(hub), { ...flags, id }));
      const findings = [`It is in ${report.task.target ?? 'its target'}.`, ...(report.findings ?? [])];
      show({ json }, jsonOf(report), () => renderTaskChange({ ...report, findings }));
    });
}

/** For `--json`: the task's own fields, and what was found on the way. */
export const jsonOf = ({ task, findings, warning }: TaskReport) => ({ ...task, findings, warning });
