// Makes the commit that lands, in the clean checkout, with the user's identity and the hooks that come before a commit. Those
// that follow one are not run, since the commit is not checked yet and they may publish it.

import { existsSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readTextOrEmpty } from '../workspace/disk';
import { errorOutputOf, Repository } from '../workspace/repository';
import { readUnignoredSetupFiles } from '../workspace/setupRecord';
import { findGitFolder } from '../workspace/worktree';
import { commitTree } from './approvedCommit';
import type { CleanCheckout } from './cleanCheckout';
import type { Draft } from './landing';
import { setupEnvironment } from './setup/checkEnvironment';

const HOOKS = ['pre-commit', 'prepare-commit-msg', 'commit-msg'] as const;

/** Hooks often take a ticket's number from the name of the branch, so they run on one that begins like the task's. */
export const mergingBranchOf = (branch: string): string => `${branch}-merging`;

/** The folder of the hooks, if there is any to run. Tools such as husky keep them in an ignored one, which a checkout may lack. */
export async function findHooks({ source, folder }: CleanCheckout): Promise<string | undefined> {
  for (const at of [folder, source.folder].filter((each) => findGitFolder(each))) {
    const hooks = await source.at(at).ask(['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
    if (hooks && HOOKS.some((name) => existsSync(join(hooks, name)))) return hooks;
  }
  return undefined;
}

export async function commitDraft(
  repository: Repository,
  { tree, parents, message, author = {} }: Draft,
): Promise<string> {
  const tidy = await repository.run(['stripspace'], { input: message.replaceAll('\0', '') });
  return commitTree(repository.with(author), tree, parents, tidy);
}

/** The checkout must have the draft's files. Gives the draft as the hooks left it and, if one refused, its output. */
export async function runHooks(
  checkout: CleanCheckout,
  branch: string,
  draft: Draft,
): Promise<Draft & { refusal?: string }> {
  const { repository, folder } = checkout;
  const hooks = await findHooks(checkout);
  if (!hooks) return draft;
  const inGitFolder = (name: string) => join(findGitFolder(folder) ?? folder, name);
  const [messageFile, excludes] = [inGitFolder('COMMIT_EDITMSG'), inGitFolder('oracle-excludes')];
  writeFileSync(messageFile, draft.message);
  writeFileSync(excludes, await excludesFor(repository));
  const env = { ...(await setupEnvironment(repository)), GIT_EDITOR: ':' };
  const hooked = new Repository(folder, env).configured({
    'core.hooksPath': hooks,
    'core.excludesFile': excludes,
    'core.sparseCheckout': 'false',
  });

  const [first = '', second] = draft.parents;
  const ref = `refs/heads/${mergingBranchOf(branch)}`;
  await repository.run(['reset', '--quiet', '--hard']);
  await repository.run(['update-ref', ref, first]);
  try {
    await repository.run(['symbolic-ref', 'HEAD', ref]);
    if (second) writeFileSync(inGitFolder('MERGE_HEAD'), `${second}\n`);
    const argumentsOf = {
      'pre-commit': [],
      'prepare-commit-msg': [messageFile, 'message'],
      'commit-msg': [messageFile],
    };
    let refusal: string | undefined;
    for (const name of HOOKS) {
      const run = await hooked.attempt(['hook', 'run', '--ignore-missing', name, '--', ...argumentsOf[name]]);
      if (run.exitCode === 0) continue;
      refusal = errorOutputOf(run);
      await repository.run(['add', '--update']);
      break;
    }
    return { ...draft, tree: await repository.line(['write-tree']), message: readTextOrEmpty(messageFile), refusal };
  } finally {
    await repository.attempt(['update-ref', '--no-deref', 'HEAD', ref]);
    await repository.attempt(['update-ref', '-d', ref]);
  }
}

/** The user's own rules for all repositories, and what the set-up made. A hook that adds everything must add neither. */
async function excludesFor(repository: Repository): Promise<string> {
  const usual = join(repository.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git', 'ignore');
  const own = (await repository.ask(['config', '--type=path', 'core.excludesFile'])) ?? usual;
  const made = [...readUnignoredSetupFiles(repository.folder).keys()].map(
    (path) => `/${path.replace(/[\\*?[ ]/g, '\\$&')}`,
  );
  return `${[readTextOrEmpty(own), ...made].join('\n')}\n`;
}
