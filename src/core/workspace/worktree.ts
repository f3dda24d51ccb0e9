import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ignoreMissing } from '../base/errors';
import { ancestorsOf, realPathOf } from '../base/paths';

/** Where an agent works. */
export interface Place {
  /** The same for every worktree of one repository. */
  project: string;
  worktree: string;
  /** In a monorepo, the package. */
  root?: string;
  branch?: string;
}

const PROJECT_MARKERS = ['package.json', 'pyproject.toml', 'go.mod', 'Cargo.toml'];

const nearestWith = (folder: string, names: string[]) =>
  ancestorsOf(folder).find((at) => names.some((name) => existsSync(join(at, name))));

/** The top of the git worktree around `folder`, else the nearest folder with a manifest, else `folder`. */
export function findWorktree(folder: string): string {
  return nearestWith(folder, ['.git']) ?? findProjectRoot(folder);
}

/** The nearest folder with a manifest or a `.git`. In a monorepo that is one package. */
export const findProjectRoot = (folder: string): string => nearestWith(folder, ['.git', ...PROJECT_MARKERS]) ?? folder;

/** The folder with a worktree's own HEAD and index. */
export function findGitFolder(worktree: string): string | undefined {
  const path = join(worktree, '.git');
  if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return existsSync(path) ? path : undefined;
  return resolve(worktree, readLine(path)?.replace(/^gitdir: /, '') ?? '');
}

/** Read from git's own files, because starting git would cost more than most of our calls. */
export function findPlace(folder: string): Place {
  const worktree = findWorktree(realPathOf(folder));
  const root = findProjectRoot(realPathOf(folder));
  const gitFolder = findGitFolder(worktree);
  if (!gitFolder) return { project: worktree, worktree, root };
  const shared = realPathOf(resolve(gitFolder, readLine(join(gitFolder, 'commondir')) ?? '.'));
  const head = readLine(join(gitFolder, 'HEAD'));
  const branch = head?.startsWith('ref: ') ? head.replace(/^ref: (refs\/heads\/)?/, '') : head?.slice(0, 7);
  return { project: basename(shared) === '.git' ? dirname(shared) : shared, worktree, root, branch };
}

const readLine = (path: string) => ignoreMissing(() => readFileSync(path, 'utf8').trim());
