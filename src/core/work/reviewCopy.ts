// The copy of a submission in which a second agent reviews it. Whatever is changed there is thrown away.

import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { realPathOf } from '../base/paths';
import type { Change } from '../bus/tasks/work';
import { diffTrees } from '../workspace/objects';
import type { Repository } from '../workspace/repository';
import { endStraysIn } from '../workspace/strays';
import { trialCommit } from '../workspace/trialMerge';
import { treeWith } from '../workspace/workingTree';
import { projectAt, REVIEW_COPY } from '../workspace/worktree';
import type { WorkContext } from './context';
import { readInstructions, REVIEW_INSTRUCTIONS } from './instructions';
import { worktreesFolderOf } from './taskWorktree';
import { matching } from './testFiles';

const folderOf = ({ settings }: WorkContext, repository: Repository, id: string) =>
  realPathOf(join(worktreesFolderOf(settings, projectAt(repository.folder)), REVIEW_COPY + encodeURIComponent(id)));

/** Its last commit is the change. The agents' settings stay as they were before that, so the work cannot instruct its reviewer. */
export async function makeReviewCopy(
  context: WorkContext,
  repository: Repository,
  id: string,
  { base, tree }: Change,
): Promise<string> {
  const isSettings = matching([...context.footprint.projectSettings, ...REVIEW_INSTRUCTIONS]);
  const instructions = await readInstructions(context, repository, base);
  const undoing = (await diffTrees(repository, [tree, base])).filter(
    ({ path }) => isSettings(path) || instructions.has(path),
  );
  const files = await treeWith(repository, tree, undoing);
  const commit = await trialCommit(repository, files, [await trialCommit(repository, base)]);
  const folder = folderOf(context, repository, id);
  await removeReviewCopy(context, repository, id);
  await repository.withoutHooks().run(['worktree', 'add', '--quiet', '--force', '--detach', folder, commit]);
  return folder;
}

export async function removeReviewCopy(context: WorkContext, repository: Repository, id: string): Promise<void> {
  const folder = folderOf(context, repository, id);
  if (!existsSync(folder)) return;
  endStraysIn(folder);
  await rm(folder, { recursive: true, force: true });
  await repository.attempt(['worktree', 'remove', '--force', '--force', folder]);
}
