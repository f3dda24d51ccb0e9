// Runs inside the extension host, of desktop VS Code or of code-server.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { existsSync, readFileSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const vscode = require('vscode');

async function eventually(check) {
  for (const deadline = Date.now() + 30_000; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

exports.run = async () => {
  const extension = vscode.extensions.getExtension('agent-oracle.agent-oracle');
  const { trees } = await extension.activate();
  const project = vscode.workspace.workspaceFolders[0].uri.fsPath;
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: '1' };
  const oracle = async (...args) =>
    (
      await promisify(execFile)(process.execPath, [join(extension.extensionPath, 'dist', 'cli.js'), ...args], {
        env,
        cwd: project,
      })
    ).stdout;
  const outline = async (view, parent, indent = '') => {
    const rows = (await trees.get(view).getChildren(parent)) ?? [];
    const nested = rows.map(async (row) => [
      `${indent}${row.label} | ${row.description}`,
      ...(await outline(view, row, `${indent}  `)),
    ]);
    return (await Promise.all(nested)).flat();
  };
  const shows = (view, expected) => eventually(async () => assert.deepEqual(await outline(view), expected));

  const registered = (await vscode.commands.getCommands()).filter((name) => /^agentOracle\.\w+$/.test(name));
  assert.deepEqual(registered.sort(), extension.packageJSON.contributes.commands.map(({ command }) => command).sort());

  // The runner has read src/cart.ts through MCP. The watcher keeps its row true.
  await shows('files', ['src | 1 file', '  cart.ts | 4 B · 0 hits']);
  await eventually(async () => {
    writeFileSync(join(project, 'src', 'cart.ts'), 'a longer cart');
    await sleep(500);
    assert.deepEqual(await outline('files'), ['src | 1 file', '  cart.ts | 13 B · 0 hits']);
  });
  rmSync(join(project, 'src'), { recursive: true });
  await shows('files', []);

  await oracle('msg', 'send', '-f', 'coder', '-t', 'human', '-b', 'Ready for review');
  await eventually(async () => assert.match((await outline('inbox')).join(), /Ready for review/));

  await oracle('claim', '-a', 'tester', 'src/*.ts');
  await eventually(async () =>
    assert.match(
      (await outline('agents')).join('\n'),
      /^tester \| (idle|working) · tests · shop\n {2}src\/\*\.ts \| claimed$/,
    ),
  );

  const { pid } = JSON.parse(await oracle('hub', 'status', '--json'));
  await vscode.commands.executeCommand('agentOracle.restartHub');
  assert.notEqual(JSON.parse(await oracle('hub', 'status', '--json')).pid ?? pid, pid);

  const settings = join(process.env.ORACLE_HOME_DIR, 'hub', 'settings.json');
  await vscode.workspace.getConfiguration('agentOracle').update('holdMinutes', 5, vscode.ConfigurationTarget.Global);
  await vscode.commands.executeCommand('agentOracle.pauseShortening');
  await eventually(() =>
    assert.deepEqual(JSON.parse(readFileSync(settings, 'utf8')), { holdMinutes: 5, shortenResults: false }),
  );
  assert.equal(
    existsSync(process.env.CLAUDE_CONFIG_DIR),
    false,
    'Nothing outside our state changes until the person asks.',
  );
};
