// A client that is connected in one project has its settings in files that git may not carry to a task's worktree.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { ignoreMissing } from '../../core/base/errors';
import type { Launch } from '../launcher';
import { Connection, connectionsAt, SETUPS, type ClientName } from './connection';
import { pathOf } from './settingsEdit';

export const whyUnconnected =
  (client: ClientName) =>
  (env: Environment, project: string): string | undefined =>
    connectionsAt(client, { env, project }).length > 0
      ? undefined
      : `${SETUPS[client].title} is not connected, so the agent cannot hand in its work. Run: oracle setup-mcp --client ${client} --user`;

/** Copies those that the worktree lacks, and has git ignore the copies, so that they are no part of the task's change. */
export const copySettings =
  (client: ClientName) =>
  ({ checkout, worktree }: Launch, env: Environment): undefined => {
    for (const source of new Connection(client, { env, project: checkout }).files.map(pathOf)) {
      const copy = join(worktree, relative(checkout, source));
      const ignoreFile = join(dirname(copy), '.gitignore');
      const ignored = ignoreMissing(() => readFileSync(ignoreFile, 'utf8')) ?? '/.gitignore\n';
      const rule = `/${basename(copy)}\n`;
      const isTheProjects = !ignored.startsWith('/.gitignore\n') || (existsSync(copy) && !ignored.includes(rule));
      if (!existsSync(source) || isTheProjects) continue;
      mkdirSync(dirname(copy), { recursive: true });
      writeFileSync(ignoreFile, ignored.includes(rule) ? ignored : ignored + rule);
      writeFileSync(copy, readFileSync(source), { mode: 0o600 });
    }
  };
