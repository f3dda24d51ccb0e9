import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { VERSION } from '../../src/core/base/version';
import { copyAsVersion } from '../support/otherVersion.mjs';
import { sandbox } from '../support/sandbox.mjs';

const { contributes } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** Activates the built extension in an editor that does nothing, and runs `commands`. Gives all that it registered. */
async function activate(box, { lm = 'none', dist = join(ROOT, 'dist'), commands = [], window = {} }) {
  const script = join(ROOT, 'test', 'support', 'bareEditor.cjs');
  const env = { WINDOW: JSON.stringify(window) };
  const { stdout, stderr } = await box.run(process.execPath, [script, dist, lm, ...commands], { env });
  expect(stderr).toBe('');
  return JSON.parse(stdout);
}

test.each(['none', 'empty'])('the extension activates in an editor whose `vscode.lm` is %s', async (lm) => {
  const registered = await activate(sandbox(), { lm });
  expect(registered).toEqual(expect.arrayContaining(contributes.commands.map(({ command }) => command)));
});

test('to open a remote window and then a local one changes the settings of neither machine', async () => {
  const [local, remote] = [sandbox(), sandbox()];
  const globalState = local.write('globalState.json', '{}');
  const openLocal = () => activate(local, { window: { globalState, settings: { dailyBudgetUsd: 10 } } });
  const stored = (box) => JSON.parse(readFileSync(join(box.state, 'settings.json'), 'utf8'));
  await openLocal();
  expect(stored(local)).toEqual({ dailyBudgetUsd: 10 });

  await local.asPerson(['config', 'set', 'dailyBudgetUsd', '20']);
  await remote.asPerson(['config', 'set', 'dailyBudgetUsd', '30']);
  await activate(remote, { window: { globalState, remoteName: 'ssh-remote' } });
  await openLocal();
  expect({ local: stored(local), remote: stored(remote) }).toEqual({
    local: { dailyBudgetUsd: 20 },
    remote: { dailyBudgetUsd: 30 },
  });
});

test.skipIf(process.platform === 'win32')(
  'the command for other shells follows an update, until it is removed',
  async () => {
    const box = sandbox();
    const command = join(box.home, '.local', 'bin', 'oracle');
    const versionOfCommand = async () => (await box.run(command, ['--version'])).stdout.trim();
    const older = copyAsVersion(box, '0.0.9');
    writeFileSync(join(older, 'package.json'), '{"version": "0.0.9"}');
    await activate(box, { dist: older });
    expect(existsSync(command)).toBe(false);
    await activate(box, { dist: older, commands: ['agentOracle.installCommand'] });
    expect(await versionOfCommand()).toBe('0.0.9');
    await activate(box, {});
    expect(await versionOfCommand()).toBe(VERSION);
    await activate(box, { commands: ['agentOracle.uninstallCommand'] });
    expect(existsSync(command)).toBe(false);
  },
);
