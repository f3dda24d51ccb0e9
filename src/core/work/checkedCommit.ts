// Builds the commit that a merge would put on the target, and runs the checks on it in the clean checkout.

import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import { action, type Line } from '../base/actions';
import { asRefusal, describeError, Refusal } from '../base/errors';
import { HUMAN } from '../bus/names';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import { describeSecrets, listPaths, sentenceOn } from '../bus/tasks/renderWork';
import type { Verifications } from '../bus/tasks/task';
import { nameOfCommand } from '../cache/commands/results';
import type { MergeMethod } from '../settings/schema';
import { trialCommit } from '../workspace/trialMerge';
import { listChanges, pathsOf } from './change';
import { checksOf, commandOf, filesChangedDuringChecks, runCheck } from './checks';
import type { CleanCheckout } from './cleanCheckout';
import type { WorkContext } from './context';
import { assertPortable, findNewSecrets } from './history';
import { commitDraft, findHooks, runHooks } from './hookedCommit';
import { mergeTrees, planLanding, type Draft, type Ends } from './landing';
import { valueFor } from './repositorySettings';
import { sendBack, type Failure } from './sendBack';
import { isManifest } from './setup/installers';
import { knowingStack, stackOf } from './stack';
import { commitsLacking, findClashes } from './standing';

export interface LandingOptions {
  /** For the commit that lands, in place of the task's title and summary. */
  message?: string;
  /** These two stand in for the repository's settings. */
  method?: MergeMethod;
  setup?: string;
  /** Leaves out the checks of the tasks that were merged since this one was made. */
  onlyOwnChecks?: boolean;
  /** The person's word that what looks like a new secret may land. */
  allowSecrets?: boolean;
}

/** One round of a merge, against one commit of the target. If the work is at fault, the task goes back to its worker. */
export class CheckedCommit {
  private toMergeWith: string;
  private readonly findings: string[] = [];
  private readonly checks: { id: string; command: string; folder: string }[];

  constructor(
    private readonly context: WorkContext,
    private readonly site: MergeSite,
    private readonly checkout: CleanCheckout,
    private readonly ends: Ends,
    private readonly options: LandingOptions,
  ) {
    this.toMergeWith = ends.target;
    const { task, work, otherChecks } = site;
    const folder = relative(work.branch.worktree, work.submission.folder);
    const own = checksOf(task).map((command) => ({ id: task.id, command, folder }));
    this.checks = [...own, ...(options.onlyOwnChecks ? [] : otherChecks)].map((check) => ({
      ...check,
      folder: join(checkout.folder, check.folder),
    }));
  }

  async make(): Promise<{ commit: string; verifications: Verifications; findings: string[] }> {
    const { context, site, ends, options } = this;
    const repository = this.checkout.source;
    const stack = await stackOf(context, site.work);
    const waiting = stack.flatMap(({ id, landed }) => (landed ? [] : [id]));
    if (waiting.length > 0)
      throw new Refusal('not_ready', `${site.task.id} builds on ${waiting.join(' and ')}, which must be merged first.`);
    this.toMergeWith = await knowingStack(repository, ends.target, stack);
    const { tree, conflicts } = await mergeTrees(repository, site, { ...ends, target: this.toMergeWith });
    if (conflicts.length > 0) throw await this.sendBack(await this.describeConflicts(conflicts));

    const chosen = options.method ?? valueFor(context.settings.mergeMethod, site.work.submission.project) ?? 'merge';
    // Its dependencies' commits have landed as others.
    const method = stack.length > 0 ? 'squash' : chosen;
    const { landing, findings = [] } = await planLanding(repository, site, { ...ends, tree }, { ...options, method });
    this.findings.push(...findings);
    const commit = typeof landing === 'string' ? landing : await this.commit(landing);
    await assertPortable(repository, ends.target, commit);
    await this.assertNoNewSecrets(commit);
    if (this.checks.length > 0) this.findings.push(...(await this.prepare(commit)));
    return { commit, verifications: await this.runChecks(commit), findings: this.findings };
  }

  private sendBack(failure: Failure): Promise<Refusal> {
    return sendBack(this.context, this.site, this.toMergeWith, failure);
  }

  private async describeConflicts(conflicts: string[]): Promise<Failure> {
    const { task, work } = this.site;
    const lacking = await commitsLacking(this.checkout.source, { head: this.ends.approved }, this.ends.target);
    const clashes = await findClashes(this.context, task.id, lacking, conflicts);
    return {
      reason: `it conflicts with ${work.branch.target}`,
      request: 'Edit these files to resolve the markers, and submit again. You need not commit. It conflicts in:',
      evidence: `${listPaths(conflicts)}${clashes.length > 0 ? `, which ${clashes.join(' and ')} changed too` : ''}`,
    };
  }

  /** A set-up that fails is the worker's to mend only if the work has changed what is installed. */
  private async prepare(commit: string): Promise<string[]> {
    const commands = this.checks.map(({ command, folder }) => commandOf(command, folder));
    try {
      return await this.checkout.prepare(commit, commands, this.options.setup);
    } catch (error) {
      const manifests = this.site.work.submission.change.files.flatMap(pathsOf).filter(isManifest);
      if (asRefusal(error).code !== 'setup_failed' || manifests.length === 0) throw error;
      throw await this.sendBack({
        reason: 'its packages cannot be installed',
        request: `The set-up fails in a clean checkout, and you have changed ${listPaths(manifests)}. Mend it, and submit again.`,
        evidence: describeError(error),
      });
    }
  }

  private async commit(draft: Draft): Promise<string> {
    const { checkout } = this;
    const { task, work } = this.site;
    if (!(await findHooks(checkout))) return commitDraft(checkout.source, draft);
    await this.prepare(await trialCommit(checkout.source, draft.tree, draft.parents));
    this.context.onProgress?.('Running the git hooks');
    const { refusal, ...hooked } = await runHooks(checkout, work.branch.name, draft);
    if (refusal === undefined) {
      const changed = await listChanges(checkout.source, draft.tree, hooked.tree);
      this.findings.push(...sentenceOn('A git hook changed', changed.flatMap(pathsOf)));
      return commitDraft(checkout.source, hooked);
    }
    if (hooked.tree !== draft.tree)
      throw await this.sendBack({
        reason: 'a git hook changed its files',
        request: 'A git hook refused the commit, and changed files in your worktree. Look at them, and submit again.',
        evidence: refusal,
        rewritten: { from: draft.tree, to: hooked.tree },
      });
    const next = [action('mergeWithMessage'), action('reopenTask', task.id)];
    throw new Refusal('commit_failed', `git would not commit the work of ${task.id}:`, ...next).showing(refusal);
  }

  private async assertNoNewSecrets(commit: string): Promise<void> {
    const { task, work, agent } = this.site;
    const secrets = await findNewSecrets(this.context, this.checkout.source, this.ends.target, commit);
    if (secrets.length === 0) return;
    if (this.options.allowSecrets && agent === HUMAN) {
      this.findings.push(`On your word, it brought what looks like secrets: ${describeSecrets(secrets)}`);
      return;
    }
    const squash = secrets.every(({ isRemoved }) => isRemoved) ? [action('squashTask', task.id)] : [];
    throw new Refusal(
      'new_secrets',
      `${work.branch.target} is untouched, since ${task.id} would bring what looks like secrets into it: ${describeSecrets(secrets)}.`,
      agent === HUMAN ? '' : 'Only the user can allow them.',
      ...squash,
      action('allowSecrets', task.id),
    );
  }

  /** Gives the runs of the task's own checks. */
  private async runChecks(commit: string): Promise<Verifications> {
    const { task } = this.site;
    const verifications: Verifications = {};
    const passed = new Set<string>();
    for (const { id, command, folder } of this.checks) {
      const [isOwn, name] = [id === task.id, nameOfCommand(commandOf(command, folder))];
      if (!isOwn && passed.has(name)) continue;
      const { verification, hasPassed, report } = await runCheck(this.context, command, folder, { isClean: true });
      const changed = await this.checkout.listChanged(commit);
      if (!hasPassed)
        throw await this.sendBack({
          reason: `${isOwn ? 'its check' : `the check of ${id}`} fails on the merged files`,
          request: 'This fails in a clean checkout of the merged files. Mend it, and submit again.',
          evidence: [...this.describeAbsent(), ...this.findings, report].join('\n'),
          hints: isOwn ? this.hintAtSetup(report) : [action('mergeWithOwnChecks')],
          verifications: isOwn ? { [command]: verification } : undefined,
        });
      if (changed.length > 0) throw filesChangedDuringChecks(task.id, 'merged', changed);
      if (isOwn) verifications[command] = { ...verification, commit };
      passed.add(name);
    }
    return verifications;
  }

  /** The check passed in the worktree, so it may only lack what the worker installed or built there by hand. */
  private hintAtSetup(report: string): Line[] {
    const isImplied =
      (this.options.setup ?? valueFor(this.context.settings.worktreeSetup, this.site.work.submission.project)) ===
      undefined;
    return isImplied && /not found|Cannot find (module|package)|No module named/.test(report)
      ? ['If it lacks packages or a build, the repository needs a set-up command.', action('chooseSetup')]
      : [];
  }

  private describeAbsent(): string[] {
    const { unmerged = [], change } = this.site.work.submission;
    const paths = [...unmerged.map(({ path }) => path), ...change.leftOut];
    const absent = paths.filter((path) => !existsSync(join(this.checkout.folder, path)));
    return absent.length > 0 ? [`It ran without these, which are not merged: ${listPaths(absent)}`] : [];
  }
}
