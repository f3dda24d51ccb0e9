import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describeError, Refusal } from '../base/errors';
import { isInside } from '../base/paths';
import type { TaskReport } from '../bus/tasks/render';
import { listPaths } from '../bus/tasks/renderWork';
import { isOpen, shortCommit, type Task } from '../bus/tasks/task';
import type { TaskSite } from '../bus/tasks/taskView';
import type { Branch } from '../bus/tasks/work';
import { joinCommand } from '../workspace/commandLine';
import type { Repository } from '../workspace/repository';
import { putBack } from '../workspace/setAside';
import { listUncommitted } from '../workspace/workingTree';
import { findPlace, findWorktree } from '../workspace/worktree';
import { assertGitSees } from './change';
import { findUnrunnableChecks } from './checks';
import { assertNotCancelled, inTurn, repositoryAt, type InputOf, type WorkContext } from './context';
import { noticeMerges } from './findMerge';
import { addWorktree, isWorktree, planBranch, restoreWorktree } from './taskWorktree';
import { copyIncluded, runSetup, setupOf, suggestSetup } from './worktreeSetup';

export interface StartOptions extends InputOf<'prepareStart'> {
  /** For a new branch, in place of the name made from the title. */
  branch?: string;
  /** Whether the caller goes on to start the agent, with `prompt`. */
  isLaunched: boolean;
  /** In place of the set-up command in the settings. It is run in an existing worktree too. */
  setup?: string;
  /** Asks the person whether to use a set-up command, for a repository that has none. */
  offerSetup?: (command: string) => Promise<boolean>;
}

export interface Started extends TaskReport {
  worktree: string;
  branch: string;
  agent: string;
  /** Where the agent works. In a monorepo that is one package of the worktree. */
  folder: string;
  /** The user's own folder, from which it was started. */
  checkout: string;
  /** The agent's earlier sessions, one of which can be resumed. */
  sessions: string[];
}

/** Gives a task a worktree and an agent, or finds those that it has. If a step fails, what was made is removed. */
export async function startTask(context: WorkContext, options: StartOptions): Promise<Started> {
  await noticeMerges(context);
  return inTurn(context, `start ${options.id}`, async () => {
    const { hub } = context;
    const site = await hub.call('prepareStart', options);
    const { task, worker, sessions } = site;
    if (options.isLaunched && !isOpen(task))
      throw new Refusal(
        'wrong_state',
        `${task.id} has been handed in, so no agent is started on it.`,
        'Reject or reopen it first.',
      );
    if (options.isLaunched && site.isWorkerRunning)
      throw new Refusal(
        'agent_running',
        `${worker} is running already.`,
        `Write to it instead. For a new agent: oracle task start ${task.id} --fresh`,
      );

    const checkout = await checkoutOf(context, task);
    const { branch, undo, findings, isOurs } = await provideWorktree(context, checkout, site, options);
    const { worktree } = branch;
    putBack(worktree);
    try {
      if (undo ?? options.setup) findings.push(...(await prepareWorktree(context, checkout, worktree, options)));
      assertNotCancelled(context);
      const folder = folderIn(worktree, [site.work.made?.folder, task.folder, context.folder]);
      const from = undo ? await checkout.at(worktree).resolve('HEAD') : site.work.made?.from;
      const made = isOurs ? { branch: branch.name, from, folder } : undefined;
      const own = isInside(context.folder, worktree) ? findPlace(worktree).project : context.folder;
      const input = { ...options, assignee: worker, branch, folder, made };
      const started = isOpen(task) ? (await hub.call('startTask', input)).task : task;
      const missing = await findMissingDependencies(context, checkout.at(worktree), task);
      const warning = [...missing, ...findUnrunnableChecks(context, task, folder)].join('\n') || undefined;
      return {
        task: started,
        findings,
        warning,
        worktree,
        branch: branch.name,
        agent: worker,
        folder,
        sessions,
        checkout: own,
      };
    } catch (error) {
      await undo?.();
      throw error;
    }
  });
}

async function checkoutOf(context: WorkContext, { id, project }: Task): Promise<Repository> {
  const checkout = repositoryAt(context, context.folder);
  await checkout.assertRecentGit();
  if (project && project !== findPlace(context.folder).project)
    throw new Refusal(
      'other_project',
      `${id} belongs to ${project}.`,
      existsSync(project) ? 'Start it from there.' : 'If you have moved that folder, move it back to finish its tasks.',
    );
  await assertGitSees(checkout, context.folder).catch((error: unknown) => {
    throw new Refusal(
      'no_git',
      describeError(error),
      'A worktree needs a repository of its own: run git init, and commit.',
    );
  });
  return checkout;
}

/** `undo` is there if the worktree was made just now. */
async function provideWorktree(
  context: WorkContext,
  checkout: Repository,
  { task, work }: TaskSite,
  options: StartOptions,
) {
  const { branch: known, made } = work;
  const isMadeByUs = (branch: Branch) => made?.branch === branch.name;
  if (known && isWorktree(known.worktree))
    return { branch: known, findings: [] as string[], isOurs: isMadeByUs(known) };

  const restored = known && (await restoreWorktree(checkout, known, work.submission));
  if (restored) {
    const findings = [
      `Its worktree had been removed, and is put back${work.submission ? ' with what was last committed or submitted' : ' with what was committed'}.`,
    ];
    return { branch: known, undo: restored, findings, isOurs: isMadeByUs(known) };
  }

  const branch = await planBranch(context, checkout, task, options.branch);
  const uncommitted = await listUncommitted(checkout);
  const findings = withPaths(
    `It starts from the last commit of ${branch.target}, without your uncommitted`,
    uncommitted.map(({ path }) => path),
  );
  // A start that was killed has left this. It may hold work, so it is never removed.
  const isLeftOver =
    isWorktree(branch.worktree) && (await checkout.at(branch.worktree).currentBranch()) === branch.name;
  const undo = isLeftOver
    ? () => Promise.resolve()
    : await addWorktree(checkout, branch, `refs/heads/${branch.target}`);
  return { branch, undo, findings, isOurs: true };
}

async function prepareWorktree(context: WorkContext, checkout: Repository, worktree: string, options: StartOptions) {
  const { copied, skipped } = await copyIncluded(checkout, worktree);
  const findings = [
    ...withPaths('Copied', copied),
    ...withPaths('Only an uncommitted rule ignores these, so they are not copied:', skipped),
  ];
  const chosen = options.setup ?? setupOf(context.settings, findPlace(checkout.folder).project);
  const suggested = chosen === undefined ? suggestSetup(worktree) : undefined;
  const command = suggested && (await options.offerSetup?.(suggested)) ? suggested : chosen;
  if (command) await runSetup(context, command, worktree);
  else if (suggested)
    findings.push(
      `Nothing is installed in it. To do that now and for each new task, start it with: ${joinCommand(['--setup', suggested])}`,
    );
  return findings;
}

const withPaths = (words: string, paths: string[]) => (paths.length > 0 ? [`${words} ${listPaths(paths)}.`] : []);

/** A dependency may have been merged into another branch than the one that this starts from. */
async function findMissingDependencies(
  { hub }: WorkContext,
  worktree: Repository,
  { dependsOn }: Task,
): Promise<string[]> {
  const warnings = [];
  for (const id of dependsOn) {
    const { merge, target = '' } = (await hub.call('getTask', { id })).task;
    if (merge && !(await worktree.isAncestor(merge.commit, 'HEAD')))
      warnings.push(
        `Its branch may lack the work of ${id}, which was merged into ${target} as ${shortCommit(merge.commit)}.`,
      );
  }
  return warnings;
}

/** The same package of `worktree` as the first of `folders` that it has. */
function folderIn(worktree: string, folders: (string | undefined)[]): string {
  const twinOf = (folder: string) =>
    isInside(folder, worktree) ? folder : join(worktree, relative(findWorktree(folder), folder));
  return (
    folders
      .filter((folder) => folder !== undefined)
      .map(twinOf)
      .find((twin) => existsSync(twin)) ?? worktree
  );
}
