// Lands tasks on one target. They are piled up, a commit each, and checked once. A pile that fails is halved to find the culprit.

import { asRefusal, Refusal } from '../base/errors';
import type { MergeSite } from '../bus/tasks/mergeOperations';
import { listCheckouts } from '../workspace/checkouts';
import { errorOutputOf } from '../workspace/repository';
import { findWorktree } from '../workspace/worktree';
import { assertNoOperationIn, requireTarget } from './branch';
import type { CleanCheckout } from './cleanCheckout';
import { assertNotCancelled, type WorkContext } from './context';
import { assertTargetSound, checkLanding, type Checked } from './landingChecks';
import { LandingCommit, type LandingOptions } from './landingCommit';
import { mergeInto, refusalFor } from './sendBack';

/** How often the target may move on while the checks run, before we give up. */
const MAX_MOVES = 3;
/** No one task is the cause of these. */
const OF_ALL = ['cancelled', 'merge_disturbed', 'unfinished', 'target_moved', 'hub_timeout'];

export interface Approved {
  site: MergeSite;
  /** The commit of its branch that holds what was approved. */
  approved: string;
}

export class Batch {
  /** By their ids, what was found on the way for those that have landed, and why the others have not. */
  readonly outcomes = new Map<string, string[] | Refusal>();
  private moves = 0;

  constructor(
    private readonly context: WorkContext,
    private readonly checkout: CleanCheckout,
    private readonly options: LandingOptions,
  ) {}

  /** The caller must have the repository's turn to merge. */
  async land(tasks: Approved[]): Promise<void> {
    const waiting = () => tasks.filter(({ site }) => !this.outcomes.has(site.task.id));
    try {
      while (waiting().length > 0) await this.landPile(await this.pileUp(waiting()));
    } catch (error) {
      for (const { site } of waiting()) this.outcomes.set(site.task.id, asRefusal(error));
    }
  }

  /** One that cannot go on top of another is left for the next pile, so that it is only ever judged against the target itself. */
  private async pileUp(tasks: Approved[]): Promise<LandingCommit[]> {
    const { context, checkout, options } = this;
    const pile: LandingCommit[] = [];
    for (const { site: earlier, approved } of tasks) {
      assertNotCancelled(context);
      try {
        const site = await context.hub.call('prepareMerge', stepOf(earlier));
        const branch = { ...site.work.branch, remote: undefined };
        const target = pile.at(-1)?.commit ?? (await requireTarget(checkout.source, branch));
        const local = { ...site, work: { ...site.work, branch } };
        pile.push(await new LandingCommit(context, local, checkout, { target, approved }, options).build(pile));
      } catch (error) {
        if (OF_ALL.includes(asRefusal(error).code)) throw error;
        if (pile.length === 0) await this.refuse(earlier, error);
      }
    }
    return pile;
  }

  /** Lands as much as passes, from the bottom, and refuses the first that does not. Those above that one stay waiting. */
  private async landPile(pile: LandingCommit[]): Promise<void> {
    let [landed, failing] = [0, pile.length + 1];
    let failure: unknown;
    for (let size = pile.length; size > landed; size = Math.floor((landed + failing) / 2)) {
      const top = pile[size - 1];
      if (!top) break;
      try {
        const checked = await checkLanding(this.context, top, pile.slice(0, size - 1));
        if (!(await this.moveTarget(pile.slice(landed, size), top, checked))) return;
        landed = size;
      } catch (error) {
        if (OF_ALL.includes(asRefusal(error).code)) throw error;
        [failing, failure] = [size, error];
      }
    }
    const culprit = pile[failing - 1];
    if (failing === 1) await assertTargetSound(this.context, pile, failure);
    if (culprit) await this.refuse(culprit.site, failure);
  }

  /** False if the pile is out of date, since an approval or the target has changed meanwhile. */
  private async moveTarget(landings: LandingCommit[], top: LandingCommit, checked: Checked): Promise<boolean> {
    const { context, checkout } = this;
    assertNotCancelled(context);
    for (const landing of landings) {
      const { site, commit, ends } = landing;
      const verifications = checked.verificationsOf(landing);
      try {
        await context.hub.call('confirmMerge', { ...stepOf(site), commit, verifications, approved: ends.approved });
      } catch (error) {
        await this.refuse(site, error);
        return false;
      }
    }
    const { target } = top.site.work.branch;
    if ((await checkout.source.tipOf(target)) !== landings[0]?.ends.target) {
      if (++this.moves < MAX_MOVES) return false;
      throw new Refusal('target_moved', `${target} keeps moving while the checks run.`, 'Merge again later.');
    }
    await this.fastForward(top);
    for (const landing of landings) {
      const { site, commit, findings } = landing;
      await context.hub.call('recordMerge', { id: site.task.id, agent: site.agent, commit });
      this.outcomes.set(site.task.id, landing === top ? [...findings, ...checked.findings] : findings);
    }
    return true;
  }

  /** Git itself refuses to do more than move the branch ahead, or to overwrite a file that is not committed. */
  private async fastForward({ site: { task, work }, commit }: LandingCommit): Promise<void> {
    const repository = this.checkout.source;
    const { target } = work.branch;
    const checkouts = await listCheckouts(repository, [repository.folder, findWorktree(this.context.folder)]);
    const checkout = checkouts.find(({ branch }) => branch === target)?.folder;
    const flags = ['--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];
    const run = checkout
      ? await mergeInto(repository.at(checkout), target, ['--ff-only', commit])
      : await repository.attempt(['fetch', ...flags, '.', `${commit}:refs/heads/${target}`]);
    if (await repository.isAncestor(commit, `refs/heads/${target}`)) return;
    await assertNoOperationIn(repository.at(checkout ?? repository.folder));
    const message = `The checks of ${task.id} passed, but ${target} is untouched, since git would not move it${checkout ? ` in ${checkout}` : ''}:`;
    throw new Refusal('target_busy', message, 'Once that is out of the way, merge again.').showing(errorOutputOf(run));
  }

  private async refuse({ task }: MergeSite, error: unknown): Promise<void> {
    this.outcomes.set(task.id, await refusalFor(this.context, error));
  }
}

/** The hub refuses it unless that submission is still the one which is approved. */
export const stepOf = ({ task, agent, work }: MergeSite) => ({
  id: task.id,
  agent,
  submission: work.submission.number,
});
