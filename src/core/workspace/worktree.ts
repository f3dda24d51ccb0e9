import { existsSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { ancestorsOf, listFolder, realPathOf } from '../base/paths';
import { oncePerTurn, statOf } from '../base/stamp';
import { branchIn, readLine } from './head';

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
export const findWorktree = oncePerTurn((folder): string => nearestWith(folder, ['.git']) ?? findProjectRoot(folder));

/** The nearest folder with a manifest or a `.git`. In a monorepo that is one package. */
export const findProjectRoot = (folder: string): string => nearestWith(folder, ['.git', ...PROJECT_MARKERS]) ?? folder;

/** The folder with a worktree's own HEAD and index. */
export function findGitFolder(worktree: string): string | undefined {
  const path = join(worktree, '.git');
  if (!statOf(path)?.isFile()) return existsSync(path) ? path : undefined;
  return resolve(worktree, readLine(path)?.replace(/^gitdir: /, '') ?? '');
}

/** Read from git's own files, because starting git would cost more than most of our calls. */
export const findPlace = oncePerTurn((folder): Place => {
  const realPath = realPathOf(folder);
  const [worktree, root] = [findWorktree(realPath), findProjectRoot(realPath)];
  const [gitFolder, shared] = findGitFolders(worktree);
  if (!gitFolder || !shared) return { project: worktree, worktree, root };
  return {
    project: basename(shared) === '.git' ? dirname(shared) : shared,
    worktree,
    root,
    branch: branchIn(gitFolder),
  };
});

/** Every worktree of a place's repository that still exists, the main checkout first. */
export function listWorktrees({ project, worktree }: Place): string[] {
  const records = join(findGitFolder(project) ?? project, 'worktrees');
  const linked = (existsSync(records) ? listFolder(records) : []).flatMap((name) => {
    const link = readLine(join(records, name, 'gitdir'));
    return link ? [realPathOf(dirname(resolve(records, name, link)))] : [];
  });
  // A record alone proves nothing, since it could name any folder. That folder must point back.
  const belongs = (folder: string) => findGitFolder(folder) && findPlace(folder).project === project;
  return [...new Set([...[project, ...linked].filter(belongs), worktree])];
}

/** `folder` in each worktree of its repository, whether or not it exists there. */
export const twinsOf = oncePerTurn((folder): string[] => {
  const place = findPlace(folder);
  return listWorktrees(place).map((worktree) => join(worktree, relative(place.worktree, realPathOf(folder))));
});

/** A worktree's own git folder, and the one that it shares with the repository's other worktrees. */
export function findGitFolders(worktree: string): string[] {
  const own = findGitFolder(worktree);
  if (!own) return [];
  const link = join(own, 'commondir');
  return [own, resolve(own, (existsSync(link) && readLine(link)) || '.')].map(realPathOf);
}
