// A client that is connected in one project has its settings in files that git may not carry to a task's worktree.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { ignoreMissing } from '../../core/base/errors';
import { git } from '../../core/workspace/git';
import type { With } from '../descriptor';
import type { Site } from '../launcher';
import { ClientConnection } from './connection';
import { pathOf } from './settingsEdit';

/** Copies them to the worktree, where git ignores the copies, so that they are no part of the task's change. */
export async function copySettings(client: With<'setup'>, { checkout, worktree, warn }: Site, env: Environment) {
  const sources = new ClientConnection(client, { env, project: checkout }).files.map(pathOf);
  for (const source of sources.filter((path) => existsSync(path))) {
    const copy = join(worktree, relative(checkout, source));
    const bytes = readFileSync(source);
    if (ignoreMissing(() => readFileSync(copy))?.equals(bytes)) continue;
    mkdirSync(dirname(copy), { recursive: true });
    const ignoreFile = join(dirname(copy), '.gitignore');
    const rules = ['.gitignore', ...sources.map((path) => basename(path))].map((name) => `/${name}\n`);
    if (!existsSync(copy) && !existsSync(ignoreFile)) writeFileSync(ignoreFile, rules.join(''));
    if (await git(worktree, env, ['check-ignore', '--', copy])) writeFileSync(copy, bytes, { mode: 0o600 });
    else warn(`What is uncommitted of ${source} does not hold in the worktree. Commit it, or have git ignore it.`);
  }
}
