// What a worktree holds that git does not have, and that the set-up did not make: it would go with the worktree.

import { constants, cpSync, existsSync, lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { ignoreMissing } from '../base/errors';
import { groupBy } from '../base/groupBy';
import { makePrivateFolder } from '../base/replaceFile';
import { flatMapInSlices } from '../base/timeSlicer';
import { listPaths } from '../bus/tasks/renderWork';
import type { Unmerged } from '../bus/tasks/work';
import { findStateFolder } from '../storage/stateFolder';
import type { LeftOut } from '../workspace/leftOut';
import type { Repository } from '../workspace/repository';
import { readSetupFiles } from '../workspace/setupRecord';
import { FOLDER, foldersAround, GIT_FOLDER, listUntracked } from '../workspace/untracked';
import type { WorkContext } from './context';

export const KEPT_DAYS = 30;

/** A folder with more is named as a whole. */
const MAX_NAMED_IN_FOLDER = 5;
const MAX_UNMERGED = 50;
const MAX_COMPARED_BYTES = 64 * 2 ** 20;

/** As `writeWorkingTree` gives them. */
interface Files {
  tree: string;
  leftOut: LeftOut[];
}

export interface LooseFiles {
  paths: string[];
  /** Other repositories inside it, and their worktrees. */
  repositories: string[];
  /** For each file, the outermost folder that git knows nothing of, or else the file. */
  topOf: (path: string) => string;
}

export async function findLooseFiles(worktree: Repository, { tree, leftOut }: Files): Promise<LooseFiles> {
  const made = readSetupFiles(worktree.folder);
  const untracked = await listUntracked(worktree);
  const inTree = new Set(await worktree.list(['ls-tree', '-r', '-t', '-z', '--name-only', tree]));
  const others = [...untracked].filter(
    ([path, stamp]) => stamp !== FOLDER && made.get(path) !== stamp && !inTree.has(path),
  );
  // These two say themselves that they can be made again.
  const caches = new Set(
    [...untracked.keys()].flatMap((path) => (path.endsWith('/CACHEDIR.TAG') ? [posix.dirname(path)] : [])),
  );
  const isCache = (path: string) =>
    /(^|\/)__pycache__\/[^/]+\.pyc$/.test(path) || foldersAround(path).some((at) => caches.has(at));

  const files = others.flatMap(([path, stamp]) => (stamp === GIT_FOLDER || isCache(path) ? [] : [path]));
  const withReason = (...reasons: string[]) =>
    leftOut.flatMap(({ path, reason }) => (reasons.includes(reason) ? [path] : []));
  const nested = others.flatMap(([path, stamp]) =>
    stamp === GIT_FOLDER && !isCache(path) ? [posix.dirname(path)] : [],
  );
  return {
    paths: [...new Set([...files, ...withReason('secret', 'link'), ...(await findHiddenEdits(worktree))])].sort(),
    repositories: [...new Set([...nested, ...withReason('repository').map((path) => path.replace(/\/$/, ''))])],
    topOf: (path) => foldersAround(path).findLast((folder) => !inTree.has(folder)) ?? path,
  };
}

/** Git does not look at a file that is marked assume-unchanged or skip-worktree. */
async function findHiddenEdits(worktree: Repository): Promise<string[]> {
  const edited = [];
  for (const row of await worktree.list(['ls-files', '-z', '-v', '--stage'])) {
    const [, id, path = ''] = /^[a-zS] 100\d+ (\w+) 0\t(.*)$/s.exec(row) ?? [];
    if (id && existsSync(join(worktree.folder, path)) && (await worktree.ask(['hash-object', '--', path])) !== id)
      edited.push(path);
  }
  return edited;
}

/** Single files first, since a folder of many is more likely a tool's. */
function namesOf(paths: string[], topOf: LooseFiles['topOf']): string[] {
  const groups = groupBy(paths, topOf);
  const isMany = (top: string) => (groups.get(top)?.length ?? 0) > MAX_NAMED_IN_FOLDER;
  const folders = [...groups.keys()].filter(isMany).map((top) => `${top}/`);
  return [...paths.filter((path) => !isMany(topOf(path))), ...folders];
}

/** What a submission leaves behind, but for the secrets, which its change lists. */
export async function findUnmerged(context: WorkContext, worktree: Repository, files: Files): Promise<Unmerged[]> {
  const { paths, topOf } = await findLooseFiles(worktree, files);
  const { leftOut } = files;
  const named = new Set(leftOut.map(({ path }) => path.replace(/\/$/, '')));
  const [made, isOutput] = [readSetupFiles(worktree.folder), outputTest(context, worktree.folder)];
  // An edit among the set-up's packages is news. That the worker has installed its own is none.
  const isInstalled = (path: string) => !made.has(topOf(path)) && /(^|\/)(node_modules|\.?venv)$/.test(topOf(path));
  const ignored = paths.filter(
    (path) => !isInstalled(path) && !isOutput(path) && ![path, ...foldersAround(path)].some((at) => named.has(at)),
  );
  return [
    ...leftOut.flatMap(({ path, reason }) => (reason === 'secret' || reason === 'setup' ? [] : [{ path, reason }])),
    ...namesOf(ignored, topOf).map((path) => ({ path, reason: 'ignored' as const })),
  ].slice(0, MAX_UNMERGED);
}

/** Tells whether a file was last written while a check ran in this worktree. */
function outputTest({ runnerFor }: WorkContext, worktree: string): (path: string) => boolean {
  const runs = runnerFor(worktree).results();
  return (path) => {
    const { mtimeMs } = lstatSync(join(worktree, path));
    return runs.some(({ at, durationMs }) => mtimeMs > at - durationMs && mtimeMs <= at);
  };
}

/**
 * Copies them to the state folder, and says so. `remade` is the clean checkout: a file can be made again if that has the same,
 * or if a check wrote it both here and there.
 */
export async function keepLooseFiles(
  context: WorkContext,
  worktree: string,
  loose: LooseFiles,
  remade?: string,
): Promise<string[]> {
  const { kept } = findStateFolder(context.env);
  const isOutput = outputTest(context, worktree);
  const isRemade = (path: string) =>
    remade && existsSync(join(remade, path)) && (isOutput(path) || isSame(join(worktree, path), join(remade, path)));
  const folder = join(kept, `${new Date().toISOString().slice(0, 19).replaceAll(':', '')}-${basename(worktree)}`);
  const copied = await flatMapInSlices(loose.paths, (path) => {
    const from = join(worktree, path);
    const stats = lstatSync(from);
    if ((!stats.isFile() && !stats.isSymbolicLink()) || isRemade(path)) return [];
    makePrivateFolder(kept);
    cpSync(from, join(folder, path), { verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
    return [path];
  });
  if (copied.length === 0) return [];
  return [
    `These were not in git, and are kept for ${KEPT_DAYS} days in ${folder}: ${listPaths(namesOf(copied, loose.topOf))}`,
  ];
}

function isSame(path: string, other: string): boolean {
  const [stats, others] = [lstatSync(path), ignoreMissing(() => lstatSync(other))];
  if (stats.size !== others?.size || stats.mode !== others.mode || stats.size > MAX_COMPARED_BYTES) return false;
  return stats.isSymbolicLink()
    ? readlinkSync(path) === readlinkSync(other)
    : readFileSync(path).equals(readFileSync(other));
}
