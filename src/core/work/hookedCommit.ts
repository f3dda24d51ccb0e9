// Makes the commit that lands, in the clean checkout, with the user's identity and hooks.

import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../base/errors';
import { listFolder } from '../base/paths';
import { errorOutputOf, Repository } from '../workspace/repository';
import { readUnignoredSetupFiles } from '../workspace/setupRecord';
import { findGitFolder } from '../workspace/worktree';
import type { CleanCheckout } from './cleanCheckout';
import type { Draft } from './landing';
import { setupEnvironment } from './setup/checkEnvironment';

/** Hooks often take a ticket's number from the name of the branch, so the commit is made on one that begins like the task's. */
export const mergingBranchOf = (branch: string): string => `${branch}-merging`;

type Outcome =
  | { commit: string; hasHooks: boolean }
  /** `tree` is the files as the hooks left them. */
  | { commit?: undefined; output: string; tree: string };

/** The checkout must have the draft's files. */
export async function commitWithHooks(
  checkout: CleanCheckout,
  branch: string,
  { parents, message }: Draft,
): Promise<Outcome> {
  const { repository, folder } = checkout;
  const gitFolder = findGitFolder(folder) ?? folder;
  const [first = '', second] = parents;
  const ref = `refs/heads/${mergingBranchOf(branch)}`;
  const hooks = await findHooks(checkout);
  // A hook that adds everything must not add what the set-up made.
  const excludes = join(gitFolder, 'oracle-excludes');
  const literal = (path: string) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}\n`;
  writeFileSync(excludes, [...readUnignoredSetupFiles(folder).keys()].map(literal).join(''));
  const hooked = new Repository(folder, await setupEnvironment(repository)).configured({
    'core.hooksPath': hooks,
    'core.excludesFile': excludes,
    'core.sparseCheckout': 'false',
    'rerere.enabled': 'false',
  });

  await repository.run(['update-ref', ref, first]);
  try {
    await repository.run(['symbolic-ref', 'HEAD', ref]);
    if (second) {
      writeFileSync(join(gitFolder, 'MERGE_HEAD'), `${second}\n`);
      writeFileSync(join(gitFolder, 'MERGE_MODE'), 'no-ff');
    }
    const flags = ['--quiet', '--allow-empty', '--cleanup=whitespace', '--file=-'];
    const run = await hooked.attempt(['commit', ...flags], { input: message.replaceAll('\0', '') });
    if (run.exitCode !== 0) {
      await repository.run(['add', '--update']);
      return { output: errorOutputOf(run), tree: await repository.line(['write-tree']) };
    }
    const commit = await repository.line(['rev-parse', ref]);
    if (!(await repository.line(['rev-list', '--first-parent', commit, '--not', `${first}^@`])).includes(first))
      throw new Refusal('commit_failed', 'A git hook has rewritten the history that the commit was to follow.');
    return { commit, hasHooks: listFolder(hooks).some((name) => !name.endsWith('.sample')) };
  } finally {
    await repository.attempt(['update-ref', '--no-deref', 'HEAD', ref]);
    await repository.attempt(['update-ref', '-d', ref]);
  }
}

/** Tools such as husky keep the hooks in an ignored folder, which another checkout may lack. */
async function findHooks({ source, folder }: CleanCheckout): Promise<string> {
  const hooksOf = (at: string) => source.at(at).line(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const own = await hooksOf(folder);
  return existsSync(own) ? own : hooksOf(source.folder);
}
