import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { join, sep } from 'node:path';
import type { Environment } from '../../base/environment';
import { ignoreMissing } from '../../base/errors';
import { tickMs } from '../../base/stamp';
import { timeSlicer } from '../../base/timeSlicer';
import { git } from '../../workspace/git';

/** A file that git does not ignore. */
export interface SourceFile {
  /** Differs whenever the file has been written, even with the same content. */
  identity: string;
  content: string;
  changedAt: number;
}

export interface Listing {
  files: Map<string, SourceFile>;
  /** Absolute paths of ignored files, and of folders that are ignored whole. */
  ignored: string[];
}

export const identityOf = (stats: fs.Stats | undefined): string =>
  stats ? `${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}:${stats.ino}:${stats.mode}` : 'missing';

export const lstat = (path: string) => ignoreMissing(() => fs.lstatSync(path, { throwIfNoEntry: false }));

/** The content of a worktree's files. Each look checks every file, and hashes those that may have changed. */
export class SourceTree {
  private known = new Map<string, SourceFile & { isSettled: boolean }>();

  constructor(private readonly worktree: string) {}

  /** Undefined outside a git repository, or if git fails. */
  async look(env: Environment): Promise<Listing | undefined> {
    // The files of last time are checked while git works, since nearly all will be listed again.
    const listing = listRepository(this.worktree, env);
    const slicer = timeSlicer();
    const checked = new Map<string, SourceFile & { isSettled: boolean }>();
    for (const path of this.known.keys()) {
      checked.set(path, await this.check(path));
      if (slicer.isDue()) await slicer.rest();
    }
    const listed = await listing;
    if (!listed) return undefined;

    const files: typeof this.known = new Map();
    for (const path of listed.paths) {
      const file = checked.get(path) ?? (await this.check(path));
      files.set(path, file);
      if (slicer.isDue()) await slicer.rest();
      // Git lists a submodule or a nested repository as one entry.
      if (file.content === 'folder' && fs.existsSync(join(path, '.git'))) {
        const inner = await listRepository(path, env);
        if (!inner) return undefined;
        listed.paths.push(...inner.paths);
        listed.ignored.push(...inner.ignored);
      }
      // What a link leads to may be outside the worktree, so it counts as an ignored file does.
      if (file.content.startsWith('link')) listed.ignored.push(ignoreMissing(() => fs.realpathSync(path)) ?? path);
    }
    this.known = files;
    return { files, ignored: listed.ignored };
  }

  private check(path: string) {
    const stats = lstat(path);
    const identity = stats?.isDirectory() ? 'folder' : identityOf(stats);
    const earlier = this.known.get(path);
    if (earlier?.isSettled && earlier.identity === identity) return earlier;
    const changedAt = stats?.isDirectory() ? 0 : (stats?.ctimeMs ?? 0);
    const isSettled = Date.now() - changedAt > tickMs(changedAt % 1000 === 0);
    return contentOf(path, stats).then((content) => ({ identity, content, changedAt, isSettled }));
  }
}

async function listRepository(root: string, env: Environment) {
  const list = async (...flags: string[]) =>
    (await git(root, env, ['ls-files', '-z', '--others', '--exclude-standard', ...flags]))
      ?.split('\0')
      .slice(0, -1)
      .map((name) => `${root}${sep}${(name.endsWith('/') ? name.slice(0, -1) : name).replaceAll('/', sep)}`);
  const [paths, ignored] = await Promise.all([list('--cached'), list('--ignored', '--directory')]);
  return paths && ignored && { paths: paths.sort(), ignored };
}

async function contentOf(path: string, stats: fs.Stats | undefined): Promise<string> {
  if (stats?.isSymbolicLink()) return `link ${fs.readlinkSync(path)}`;
  if (!stats?.isFile()) return stats?.isDirectory() ? 'folder' : 'missing';
  const hash = createHash('sha256').update(stats.mode & 0o100 ? 'x' : '-');
  if (stats.size < 2 ** 20) hash.update(fs.readFileSync(path));
  else for await (const chunk of fs.createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest('base64').slice(0, 24);
}
