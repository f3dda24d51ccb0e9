// Runs the checks of tasks that are to land, in the clean checkout of the very commit.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { action, type Line } from '../base/actions';
import { Refusal } from '../base/errors';
import { listPaths } from '../bus/tasks/renderWork';
import type { Verification, Verifications } from '../bus/tasks/task';
import { nameOfCommand } from '../cache/commands/results';
import { commandOf, filesChangedDuringChecks, runCheck } from './checks';
import type { WorkContext } from './context';
import type { LandingCommit } from './landingCommit';
import { valueFor } from './repositorySettings';
import { WorkAtFault } from './sendBack';

export interface Checked {
  /** How the packages were chosen. */
  findings: string[];
  /** The runs of one task's own checks. */
  verificationsOf: (landing: LandingCommit) => Verifications;
}

const nameOf = ({ command, folder }: LandingCommit['checks'][number]) => nameOfCommand(commandOf(command, folder));

/** For a pile whose lowest task fails. Throws if that is in a check of them all, which fails on the target without any of them. */
export async function assertTargetSound(context: WorkContext, pile: LandingCommit[], failure: unknown): Promise<void> {
  const [lowest] = pile;
  const shared = pile.map(({ checks }) =>
    checks.find((check) => failure instanceof WorkAtFault && nameOf(check) === failure.failure.check),
  );
  const [check] = shared;
  if (!lowest || !check || pile.length < 2 || shared.includes(undefined)) return;
  const { command, folder } = check;
  const run = await lowest.checkout
    .prepare(lowest.ends.target, [commandOf(command, folder)], lowest.options.setup)
    .then(() => runCheck(context, command, folder, { isClean: true }))
    .catch(() => undefined);
  if (!run || run.hasPassed) return;
  const message = `${JSON.stringify(command)} fails on ${lowest.site.work.branch.target} itself, so none has landed or gone back:`;
  throw new Refusal('target_broken', message, 'Mend that, or land the task that does so by itself.').showing(
    run.report,
  );
}

/** Checks `top` with its own checks and those of all `beneath` it, each once. A failure is put down to `top`. */
export async function checkLanding(
  context: WorkContext,
  top: LandingCommit,
  beneath: LandingCommit[] = [],
): Promise<Checked> {
  const { commit, checkout, site } = top;
  const checks = [top, ...beneath].flatMap((each) => each.checks);
  const findings = checks.length > 0 ? await top.prepare(commit, checks) : [];
  const passed = new Map<string, Verification>();
  for (const check of checks) {
    if (passed.has(nameOf(check))) continue;
    const { id, command, folder } = check;
    const isOwn = id === site.task.id;
    const { verification, hasPassed, report } = await runCheck(context, command, folder, { isClean: true });
    const changed = await checkout.listChanged(commit);
    if (!hasPassed)
      throw top.fault({
        reason: `${isOwn ? 'its check' : `the check of ${id}`} fails on the merged files`,
        request: 'This fails in a clean checkout of the merged files. Mend it, and submit again.',
        evidence: [...describeAbsent(top), ...top.findings, ...findings, report].join('\n'),
        check: nameOf(check),
        hints: isOwn ? hintAtSetup(context, top, report) : [action('mergeWithOwnChecks')],
        verifications: isOwn ? { [command]: verification } : undefined,
      });
    if (changed.length > 0) throw filesChangedDuringChecks(site.task.id, 'merged', changed);
    passed.set(nameOf(check), { ...verification, commit });
  }
  return {
    findings,
    verificationsOf: (landing) =>
      Object.fromEntries(
        landing.checks.flatMap((check) => {
          const run = check.id === landing.site.task.id && passed.get(nameOf(check));
          return run ? [[check.command, run]] : [];
        }),
      ),
  };
}

/** The check passed in the worktree, so it may only lack what the worker installed or built there by hand. */
function hintAtSetup({ settings }: WorkContext, { options, site }: LandingCommit, report: string): Line[] {
  const isImplied = (options.setup ?? valueFor(settings.worktreeSetup, site.work.submission.project)) === undefined;
  return isImplied && /not found|Cannot find (module|package)|No module named/.test(report)
    ? ['If it lacks packages or a build, the repository needs a set-up command.', action('chooseSetup')]
    : [];
}

function describeAbsent({ site, checkout }: LandingCommit): string[] {
  const { unmerged = [], change } = site.work.submission;
  const paths = [...unmerged.map(({ path }) => path), ...change.leftOut];
  const absent = paths.filter((path) => !existsSync(join(checkout.folder, path)));
  return absent.length > 0 ? [`It ran without these, which are not merged: ${listPaths(absent)}`] : [];
}
