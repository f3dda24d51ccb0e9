import { join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { startEditor } from '../../scripts/codeServer.mjs';
import { ROOT } from '../../scripts/sandbox.mjs';
import { sandbox } from '../support/sandbox.mjs';

const SUITE = join(import.meta.dirname, 'editorSuite.cjs');

async function runOnDesktop(box) {
  const { runTests } = await import('@vscode/test-electron');
  const scrubbed = Object.keys(process.env).filter(
    (name) => !/^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR)$/.test(name),
  );
  const exitCode = await runTests({
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: SUITE,
    launchArgs: [
      box.project,
      `--user-data-dir=${join(box.root, 'editor')}`,
      `--extensions-dir=${join(box.root, 'extensions')}`,
    ],
    extensionTestsEnv: { ...Object.fromEntries(scrubbed.map((name) => [name, undefined])), ...box.env },
  });
  return { exitCode, printed: '' };
}

test('the suite passes inside the extension host', async () => {
  const box = sandbox();
  box.write('src/cart.ts', 'cart');
  box.write('.vscode/settings.json', '{ "agentOracle.extraFolders": ["/"] }');
  const agent = await box.agent();
  await agent.text('read', { path: 'src/cart.ts' });
  await agent.text('oracle_msg_register', { name: 'tester', role: 'tests' });
  const tools = inject('codeServer');
  const { exitCode, printed } = tools
    ? await (await startEditor(box, tools)).runSuite(ROOT, SUITE)
    : await runOnDesktop(box);
  expect(exitCode, printed).toBe(0);
}, 600_000);
