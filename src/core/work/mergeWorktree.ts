import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../base/errors';
import { statOf } from '../base/stamp';
import { oneLine } from '../base/text';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import { listPaths } from '../bus/tasks/renderWork';
import { withoutGitLocation } from '../workspace/git';
import { environmentFor } from '../workspace/programs';
import { errorOutputOf, Repository } from '../workspace/repository';
import { putBack, setAside } from '../workspace/setAside';
import { trialMerge } from '../workspace/trialMerge';
import { ignoredAmong, stageAll, writeWorkingTree } from '../workspace/workingTree';
import { assertNoOperationIn, hasLeft, listUnmerged } from './branch';
import { editedIn, listChanges } from './change';
import { secretsOf, type WorkContext } from './context';
import { assertSubmodulesCommitted } from './submodules';

const WITH_REFLOG = { 'core.logAllRefUpdates': 'true' };

/** `git merge`, with nothing in the user's settings able to make it stash, squash or resolve a conflict unseen. */
export const mergeInto = (repository: Repository, branch: string, args: string[], config = {}) =>
  repository.attempt(
    ['merge', '--quiet', '--no-edit', '--no-autostash', '--no-overwrite-ignore', '--no-verify-signatures', ...args],
    {
      config: { [`branch.${branch}.mergeOptions`]: '', 'rerere.enabled': 'false', ...WITH_REFLOG, ...config },
    },
  );

/** The steps of a merge that happen in the task's own worktree, with the user's identity and hooks. */
export class MergeWorktree {
  readonly repository: Repository;
  /** Names our commits in the reflog, which is how a later run tells them from anyone else's. */
  private readonly mark: string;

  constructor(
    private readonly context: WorkContext,
    private readonly site: MergeSite,
  ) {
    const { task, work } = site;
    this.mark = `oracle-merge ${task.id} ${work.submission.change.tree}`;
    const env = environmentFor(context.env, work.branch.worktree, work.branch.worktree);
    this.repository = new Repository(work.branch.worktree, context.env, {
      ...withoutGitLocation(env),
      GIT_REFLOG_ACTION: this.mark,
    });
  }

  async assertOnBranch(): Promise<void> {
    const { task, work } = this.site;
    const { branch } = work;
    if (!(await hasLeft(this.repository, branch))) return;
    const message = `${branch.worktree} is no longer on ${branch.name}, the branch of ${task.id}.`;
    throw new Refusal('other_branch', message, 'Switch it back, and merge again.');
  }

  /** Whether an earlier run met a conflict, and was killed before it could send the task back. */
  async hasOwnConflict(): Promise<boolean> {
    const { repository } = this;
    const { merging, change } = this.site.work.submission;
    if ((await listUnmerged(repository)).length === 0 || (await repository.resolve('MERGE_HEAD')) === merging)
      return false;
    return (await this.isHeadOurs()) || (await repository.treeOf('HEAD')) === change.tree;
  }

  /**
   * Commits what is uncommitted. Throws if the files are not those that were approved. If a hook refuses the commit and changes
   * files, as formatters do, this gives its output.
   */
  async commitApproved(message?: string): Promise<string | undefined> {
    const { repository, context } = this;
    const { task, work } = this.site;
    await assertNoOperationIn(repository);
    await assertSubmodulesCommitted(repository);
    const isMerging = (await repository.resolve('MERGE_HEAD')) !== undefined;
    const tree = await this.presentTree();
    const isCommitted = !isMerging && tree === (await repository.treeOf('HEAD'));
    if (isCommitted && (await this.isHeadOurs())) return undefined;
    await this.assertApproved(tree);
    if (isCommitted) return undefined;

    await this.assertIdentity();
    context.onProgress?.(`Committing ${work.branch.name}`);
    await this.assertApproved((await stageAll(repository, secretsOf(context))).tree);
    const input = message ?? (isMerging ? this.mergeMessage() : `${oneLine(task.title)}\n\n${task.summary ?? ''}`);
    const run = await repository.attempt(['commit', '--quiet', '--cleanup=whitespace', '--file=-'], {
      input,
      config: { ...WITH_REFLOG, ...(await this.usersHooks()) },
    });
    if (run.exitCode === 0) return undefined;
    if ((await this.presentTree()) !== tree) return errorOutputOf(run);
    const cure = `If a hook wants another message, give one with --message. If it wants other files, reopen it: oracle task update ${task.id} --status pending`;
    throw new Refusal(
      'commit_failed',
      `git would not commit the work of ${task.id}:`,
      `\n${errorOutputOf(run)}\n${cure}`,
    );
  }

  /**
   * The review showed what the task added to the commit from which it began. If `target` lacks that commit, because it was dropped
   * or is another branch's, the merge would bring it along unseen.
   */
  async assertOnlyReviewed(target: string): Promise<void> {
    const { repository } = this;
    const { task, work } = this.site;
    const flags = ['--ignore-missing', '--no-commit-header', '--format=%T %H'];
    const lacking = await repository.run(['rev-list', ...flags, 'HEAD', 'MERGE_HEAD', '--not', target]);
    const start = new RegExp(`^${work.submission.change.base} (\\w+)`, 'm').exec(lacking)?.[1];
    const merged = start && (await trialMerge(repository, target, start));
    const paths = merged ? (await listChanges(repository, target, merged.tree)).map(({ path }) => path) : [];
    if (paths.length === 0) return;
    throw new Refusal(
      'not_reviewed',
      `${task.id} began from commits that ${work.branch.target} lacks, so a merge would also bring unreviewed changes to: ${listPaths(paths)}.`,
      `Have it submitted again, with or without those. To reopen it: oracle task update ${task.id} --status pending`,
    );
  }

  /** Merges the target in, and returns the files in conflict. They are left with their markers, for the worker. */
  async bringIn(target: string): Promise<string[]> {
    const { repository } = this;
    const { branch } = this.site.work;
    const earlier = await listUnmerged(repository);
    if (earlier.length > 0 || (await repository.isAncestor(target, 'HEAD'))) return earlier;

    await this.assertIdentity();
    this.context.onProgress?.(`Bringing in ${branch.target}`);
    const args = ['--ff', '--message', this.mergeMessage(), target];
    const run = await mergeInto(repository, branch.name, args, await this.usersHooks());
    const conflicts = run.exitCode === 0 ? [] : await listUnmerged(repository);
    if (run.exitCode === 0 || conflicts.length > 0) return conflicts;
    await repository.attempt(['merge', '--abort']);
    throw new Refusal(
      'git_failed',
      `git would not merge ${branch.target} into ${branch.name}:`,
      `\n${errorOutputOf(run)}`,
    );
  }

  /** The commit that the files are exactly. A check on any others would say nothing of what is merged. */
  async cleanHead(): Promise<string> {
    const head = await this.repository.line(['rev-parse', 'HEAD']);
    const differing = (await listChanges(this.repository, head, await this.presentTree())).map(({ path }) => path);
    if (differing.length === 0) return head;
    const message = `A hook or the set-up command has left uncommitted changes in ${listPaths(differing)}.`;
    throw new Refusal('files_changed', message, 'Undo them in its worktree, and merge again.');
  }

  /**
   * Uncommitted secret files are not merged, nor are ignored ones that the worker wrote. Those that the user's checkout lacks too
   * must not help a check to pass. Other ignored files stay, since the checks need what was installed or built.
   */
  async withoutUnmerged<Result>(action: (absent: string[]) => Promise<Result>): Promise<Result> {
    const { repository } = this;
    const { work } = this.site;
    const { leftOut } = await writeWorkingTree(repository, secretsOf(this.context));
    const written = [...editedIn(work, repository.folder)].filter((path) =>
      statOf(join(repository.folder, path))?.isFile(),
    );
    const unmerged = [...leftOut, ...(await ignoredAmong(repository, written))];
    const absent = unmerged.filter((path) => !existsSync(join(work.submission.project, path)));
    try {
      setAside(repository.folder, absent);
      return await action(absent);
    } finally {
      putBack(repository.folder);
    }
  }

  /** Tools such as husky keep the hooks in an ignored folder, which a worktree lacks. */
  private async usersHooks(): Promise<Record<string, string>> {
    const hooksOf = (folder: string) =>
      this.repository.at(folder).line(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
    if (existsSync(await hooksOf(this.repository.folder))) return {};
    return { 'core.hooksPath': await hooksOf(this.site.work.submission.project) };
  }

  private mergeMessage(): string {
    const { name, target } = this.site.work.branch;
    return `Merge branch '${target}' into ${name}`;
  }

  private async presentTree(): Promise<string> {
    return (await writeWorkingTree(this.repository, secretsOf(this.context))).tree;
  }

  private async isHeadOurs(): Promise<boolean> {
    const latest = await this.repository.ask([
      'log',
      '--walk-reflogs',
      '--max-count=1',
      '--no-show-signature',
      '--format=%gs',
      'HEAD',
    ]);
    return latest?.startsWith(this.mark) ?? false;
  }

  private async assertApproved(tree: string): Promise<void> {
    const { task, work } = this.site;
    const approved = work.submission.change.tree;
    if (tree === approved) return;
    const since = (await this.isHeadOurs()) ? 'HEAD' : approved;
    const paths = (await listChanges(this.repository, since, tree)).map(({ path }) => path);
    const cure = `Undo that, or have it submitted again. To reopen it: oracle task update ${task.id} --status pending`;
    throw new Refusal(
      'files_changed',
      `The worktree of ${task.id} has changed since it was approved: ${listPaths(paths)}.`,
      cure,
    );
  }

  private async assertIdentity(): Promise<void> {
    if (await this.repository.ask(['var', 'GIT_COMMITTER_IDENT'])) return;
    throw new Refusal(
      'no_identity',
      'git does not know who you are, so it cannot commit.',
      'Set user.name and user.email with git config.',
    );
  }
}
