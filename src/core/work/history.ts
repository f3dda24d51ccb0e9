// What must not enter the target's history.

import { join } from 'node:path';
import { Refusal } from '../base/errors';
import { listPaths } from '../bus/tasks/renderWork';
import type { NewSecret } from '../bus/tasks/work';
import { leadsIntoCheckout, listCheckouts } from '../workspace/checkouts';
import { findSecretsIn, listSubmodules } from '../workspace/leftOut';
import { diffTrees, findBlobs, LINK_MODE, mapBlobs, SUBMODULE_MODE } from '../workspace/objects';
import type { Repository } from '../workspace/repository';
import { MAX_CONFIGURATION_BYTES } from '../workspace/secrets';
import { listChanges } from './change';
import { secretsOf, type WorkContext } from './context';

const MAX_SECRETS = 100;

/** Those in any commit that `commit` has and `target` lacks. One that the target has, under that name or another, is not new. */
export async function findNewSecrets(
  context: WorkContext,
  repository: Repository,
  target: string,
  commit: string,
): Promise<NewSecret[]> {
  const isSecret = secretsOf(context);
  const range = [commit, '--not', target];
  const commits = await repository.run(['rev-list', ...range]);
  const objects = new Set((await repository.run(['rev-list', '--objects', '--no-object-names', ...range])).split('\n'));
  const versions = (await diffTrees(repository, ['--stdin', '-m', '--root'], commits)).filter(
    ({ id, mode }) => objects.has(id) && mode !== LINK_MODE,
  );
  const found = await mapBlobs(
    repository,
    versions.map(({ id }) => id),
    MAX_CONFIGURATION_BYTES,
    (bytes, index) => isSecret(join(repository.folder, versions[index]?.path ?? ''), bytes),
  );
  const secrets = versions.filter((_, index) => found[index]);
  const paths = [...new Set(secrets.map(({ path }) => path))];
  const known = await findSecretsIn(repository, [target], paths, isSecret);
  const changes = paths.length > 0 ? await listChanges(repository, target, commit) : [];
  const oldPaths = changes.flatMap(({ oldPath }) => oldPath ?? []);
  const moved = await findSecretsIn(repository, [target], oldPaths, isSecret);
  for (const { path, oldPath } of changes) if (oldPath && moved.has(oldPath)) known.add(path);
  const fresh = paths.filter((path) => !known.has(path)).slice(0, MAX_SECRETS);
  const present = await findBlobs(
    repository,
    fresh.map((path) => `${commit}:${path}`),
  );
  return fresh.map((path, index) => ({
    path,
    isRemoved: !secrets.some(({ id }) => id === present[index]?.id) || undefined,
  }));
}

/** Throws if `tree` gains something that means nothing on another machine, or in another checkout. */
export async function assertPortable(repository: Repository, base: string, tree: string): Promise<void> {
  const { folder } = repository;
  const changes = await diffTrees(repository, [base, tree]);
  const links = changes.filter(({ mode }) => mode === LINK_MODE);
  const checkouts = links.length > 0 ? await listCheckouts(repository) : [];
  const texts = await mapBlobs(
    repository,
    links.map(({ id }) => id),
    Infinity,
    String,
  );
  const local = links.filter(({ path }, index) =>
    leadsIntoCheckout(join(folder, path), texts[index] ?? '', folder, checkouts),
  );
  if (local.length > 0)
    throw new Refusal(
      'local_link',
      `These links are committed, and lead to a checkout on this machine: ${listPaths(local.map(({ path }) => path))}.`,
      'Take them out of git, or make them relative and keep them inside the repository.',
    );

  const added = changes.filter(({ mode, status }) => mode === SUBMODULE_MODE && status !== 'M');
  const submodules = added.length > 0 ? await listSubmodules(repository, tree) : [];
  const nested = added.map(({ path }) => path).filter((path) => !submodules.includes(path));
  if (nested.length > 0)
    throw new Refusal(
      'nested_repository',
      `These are committed as repositories of their own, so none of their files would be merged: ${listPaths(nested)}.`,
      "Take each out of git's index, and delete its .git or add it as a submodule.",
    );
}
