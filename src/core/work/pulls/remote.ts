// Git's part of a pull request: which remotes, fetching and pushing.

import { Refusal } from '../../base/errors';
import { errorOutputOf, type Repository } from '../../workspace/repository';
import { projectAt } from '../../workspace/worktree';
import { refOfTarget, type Target } from '../branch';
import { inTurn, type WorkContext } from '../context';
import type { Forge } from '../forge';
import { valueFor } from '../repositorySettings';

/** Nobody may be there to type a password. */
const unattended = (repository: Repository) => repository.with({ GIT_TERMINAL_PROMPT: '0' });
const FETCH = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--no-write-fetch-head'];

export const wantsPullRequests = ({ settings }: WorkContext, project: string): boolean =>
  valueFor(settings.pullRequests, project) ?? false;

export function forgeOf({ forge }: WorkContext): Forge {
  if (forge) return forge;
  throw new Refusal('no_forge', 'Pull requests and issues are reached only from a terminal or the editor.');
}

/** The remote that the target follows, else `origin`, else the only one. */
export async function remoteOf(repository: Repository, { target, remote }: Target): Promise<string> {
  const all = (await repository.line(['remote'])).split('\n').filter(Boolean);
  const followed = await repository.ask(['config', `branch.${target}.remote`]);
  const found = [remote, followed, 'origin', all.length === 1 ? all[0] : undefined].find(
    (name) => name && all.includes(name),
  );
  if (found) return found;
  throw all.length > 0
    ? new Refusal(
        'no_remote',
        `${target} follows none of the remotes.`,
        `Choose one, with: git branch -u REMOTE/${target} ${target}`,
      )
    : new Refusal('no_remote', 'This repository has no remote.', 'Add one, with: git remote add origin URL');
}

/** Where a pull request is opened, and where git would push its branch. Throws unless the forge answers for both. */
export async function findRemotes(context: WorkContext, repository: Repository, branch: Target) {
  const hosted = async (remote: string) => ({ remote, ...(await forgeOf(context).repositoryOf(repository, remote)) });
  const base = await hosted(await remoteOf(repository, branch));
  const pushed =
    (await repository.ask(['config', `branch.${branch.target}.pushRemote`])) ??
    (await repository.ask(['config', 'remote.pushDefault']));
  return { base, head: pushed && pushed !== base.remote ? await hosted(pushed) : base };
}

const unreachable = (message: string, run: { stdout: string; stderr: string }) =>
  new Refusal('unreachable', message, 'See that git fetch works there with no prompt.').showing(errorOutputOf(run));

/** A remote's branch as it is now, with its commits fetched. Undefined if it has none of that name. */
export function fetchBranch(
  context: WorkContext,
  repository: Repository,
  remote: string,
  name: string,
): Promise<string | undefined> {
  const git = unattended(repository).withoutHooks();
  const [theirs, ours] = [`refs/heads/${name}`, refOfTarget({ target: name, remote })];
  // Two fetches of one ref would fail on each other's lock.
  return inTurn(context, `fetch ${projectAt(repository.folder)}`, async () => {
    const fetched = await git.attempt([...FETCH, '--', remote, `+${theirs}:${ours}`]);
    if (fetched.exitCode === 0) return git.resolve(ours);
    if ((await git.attempt(['ls-remote', '--exit-code', '--', remote, theirs])).exitCode === 2) return undefined;
    throw unreachable(`git could not fetch ${name} from ${remote}:`, fetched);
  });
}

export async function fetchTarget(context: WorkContext, repository: Repository, { target, remote }: Required<Target>) {
  const tip = await fetchBranch(context, repository, remote, target);
  if (tip) return tip;
  throw new Refusal(
    'no_target',
    `${remote} has no branch ${target}.`,
    `Push it, with: git push -u ${remote} ${target}`,
  );
}

const PUSH = ['push', '--quiet', '--no-follow-tags', '--no-recurse-submodules'];

/** With the user's own hooks, and never by force. */
export async function pushBranch(repository: Repository, remote: string, name: string, commit: string): Promise<void> {
  const run = await unattended(repository).attempt([...PUSH, '--', remote, `${commit}:refs/heads/${name}`]);
  if (run.exitCode === 0) return;
  const cure = `See that you may push there, or name your fork with: git config remote.pushDefault REMOTE. Then land it again.`;
  throw new Refusal(
    'push_rejected',
    `${name} could not be pushed to ${remote}, so no pull request has changed:`,
    cure,
  ).showing(errorOutputOf(run));
}

/** Takes back a first push, unless someone has added to it. */
export async function withdrawBranch(repository: Repository, remote: string, name: string, commit: string) {
  const ref = `refs/heads/${name}`;
  await unattended(repository)
    .withoutHooks()
    .attempt([...PUSH, `--force-with-lease=${ref}:${commit}`, '--', remote, `:${ref}`]);
}
