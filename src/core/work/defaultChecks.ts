import { relative } from 'node:path';
import { inSubfolder } from '../bus/tasks/checklist';
import { findStacks, wholeChecksOf } from '../cache/project/stack';
import { joinCommand } from '../workspace/commandLine';
import { findPlace, findWorktree } from '../workspace/worktree';
import type { WorkContext } from './context';
import { valueFor } from './repositorySettings';

/** Those that the user has chosen for this repository. */
export const defaultChecks = ({ settings, folder }: WorkContext): string[] | undefined =>
  valueFor(settings.defaultChecks, findPlace(folder).project);

/** The project's own commands for testing, linting and checking types. */
export const suggestChecks = (root: string): string[] =>
  wholeChecksOf(findStacks(root, findWorktree(root)), root).map(({ words, folder }) =>
    inSubfolder(joinCommand(words), relative(root, folder) || undefined),
  );
