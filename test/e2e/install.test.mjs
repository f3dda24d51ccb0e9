import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, inject, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { CHECK, taskProject, writeIn } from '../support/taskProject.mjs';
import { reply, writeTranscript } from '../support/transcripts.mjs';

/** A git repository with the project's files as they are now, and nothing built. */
function freshCheckout(box) {
  const folder = join(box.root, 'checkout');
  const names = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: ROOT,
    encoding: 'utf8',
  });
  for (const name of names.split('\0'))
    if (name && existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(folder, name));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  for (const args of [
    ['init', '-q'],
    ['add', '.'],
    [...identity, 'commit', '-qm', 'all'],
  ])
    execFileSync('git', args, { cwd: folder, env: box.env });
  return folder;
}

describe.skipIf(process.platform === 'win32')('from a fresh checkout', () => {
  const cache = mkdtempSync(join(tmpdir(), 'oracle-npm-'));
  afterAll(() => rmSync(cache, { recursive: true, force: true }));

  /** npm is told only how to reach the registry. It gets neither the settings nor the cache of the real home folder. */
  async function npm(box, cwd, ...args) {
    const network = Object.entries(process.env).filter(([name]) => /^(NODE_EXTRA_CA_CERTS|\w+_proxy)$/i.test(name));
    const env = {
      ...Object.fromEntries(network),
      npm_config_registry: inject('registry'),
      npm_config_cache: cache,
      npm_config_prefer_offline: 'true',
    };
    const { code, stdout, stderr } = await box.run('npm', args, { cwd, env });
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  }

  /** What sessions cost, and a task from its start to merged code. `oracle` runs the command that was installed. */
  async function expectMainJob(box, oracle) {
    const { git } = taskProject(box);
    writeTranscript(box, 's1', [reply({ input: 1_000_000 })]);
    expect((await oracle('cost')).stdout).toContain('$5.00 for 1 request');
    await oracle('task', 'create', '--title', 'Add tax', '--created-by', 'lead', '--check', CHECK);
    const { worktree, agent } = JSON.parse(
      (await oracle('task', 'start', 't1', '-a', 'lead', '--no-launch', '--json')).stdout,
    );
    writeIn(worktree, { 'src/tax.js': '// tax\n' });
    await oracle('task', 'check', 't1', '0', '-a', agent);
    await oracle('task', 'submit', 't1', '-a', agent, '--summary', 'Done.');
    for (const step of ['close', 'merge']) await oracle('task', step, 't1', '-a', 'lead');
    expect(git('show', 'main:src/tax.js')).toBe('// tax\n');
  }

  async function expectWorkingInstall(box, source) {
    box.write('../installed/package.json', '{}');
    await npm(box, box.path('../installed'), 'install', '--no-audit', source);
    const oracle = (...args) => box.run(box.path('../installed/node_modules/.bin/oracle'), args);
    await oracle('setup-mcp', '--client', 'claude-code');
    expect(await oracle('doctor')).toMatchObject({ code: 0, stdout: expect.stringContaining('ok   Bus') });
    await expectMainJob(box, oracle);
  }

  test('npm start shows the main job and changes nothing at home, and the packed command works elsewhere', async () => {
    const box = sandbox();
    const checkout = freshCheckout(box);
    await npm(box, checkout, 'ci', '--no-audit');
    const atHome = readdirSync(box.home);
    const output = await npm(box, checkout, 'start');
    expect(output).toMatch(
      /\$ oracle cost\n +\$\d[^]*Saves +\$\d[^]*t1 went back[^]*t1 done.*merged as[^]*code --install-extension .*\.vsix[^]*setup-mcp/,
    );
    expect(readdirSync(box.home)).toEqual(atHome);
    await npm(box, checkout, 'pack');
    await expectWorkingInstall(
      box,
      join(
        checkout,
        readdirSync(checkout).find((name) => name.endsWith('.tgz')),
      ),
    );
  }, 600_000);

  test("the VSIX's own command does the main job", async () => {
    const box = sandbox();
    await box.run('unzip', ['-q', inject('vsix'), '-d', box.path('../installed')]);
    await expectMainJob(box, (...args) => box.oracle(args, { dist: box.path('../installed/extension/dist') }));
  });

  test('the command installs from a git URL', async () => {
    const box = sandbox();
    await expectWorkingInstall(box, `git+${pathToFileURL(freshCheckout(box)).href}`);
  }, 600_000);
});
