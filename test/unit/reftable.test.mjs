import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { afterEach, expect, test, vi } from 'vitest';
import { gitStatus } from '../../src/core/workspace/git';
import { branchIn } from '../../src/core/workspace/head';
import { findPlace } from '../../src/core/workspace/worktree';
import { sandbox } from '../support/sandbox.mjs';

const hasReftable = spawnSync('git', ['init', '-h'], { encoding: 'utf8' }).stdout.includes('ref-format');

afterEach(() => vi.unstubAllEnvs());

test.skipIf(process.platform === 'win32')('with a stand-in for git, it is asked once for each list of tables', () => {
  const box = sandbox();
  box.write('.git/HEAD', 'ref: refs/heads/.invalid\n');
  const branchWhen = (tables, script) => {
    box.write('.git/reftable/tables.list', tables);
    chmodSync(box.write('bin/git', `#!/bin/sh\n${script}\n`), 0o755);
    return branchIn(box.path('.git'));
  };
  vi.stubEnv('PATH', box.path('bin'));
  expect(branchWhen('1.ref', 'echo refs/heads/feature/a')).toBe('feature/a');
  expect(branchWhen('1.ref', 'echo refs/heads/unasked')).toBe('feature/a');
  expect(branchWhen('2.ref', 'echo refs/heads/b')).toBe('b');
  expect(branchWhen('3.ref', 'exit 128'), 'where git is too old').toBeUndefined();
});

test.skipIf(!hasReftable)(
  'with git 2.45 or later, branches and an unfinished revert are read from a reftable',
  async () => {
    const box = sandbox();
    const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
    const git = (...args) =>
      execFileSync('git', [...identity, ...args], { cwd: box.project, env: box.env, stdio: 'pipe' });
    git('init', '--ref-format=reftable', '-b', 'trunk');
    box.write('a', 'a');
    git('add', 'a');
    git('commit', '-m', 'a');
    git('worktree', 'add', '-b', 'apart', '../apart');
    expect(findPlace(box.project).branch).toBe('trunk');
    expect(findPlace(box.path('../apart')).branch).toBe('apart');
    git('-C', '../apart', 'switch', '--detach');
    expect(branchIn(box.path('.git/worktrees/apart'))).toBe(String(git('rev-parse', 'HEAD')).slice(0, 7));
    git('revert', '--no-commit', 'HEAD');
    expect((await gitStatus(box.project, box.env)).operation).toBe('revert');
  },
);
