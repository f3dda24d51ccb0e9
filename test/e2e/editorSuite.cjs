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
  await shows('files', ['src | 1 file · 4 B', '  cart.ts | 4 B · 0 hits']);
  await eventually(async () => {
    writeFileSync(join(project, 'src', 'cart.ts'), 'a longer cart');
    await sleep(500);
    assert.deepEqual(await outline('files'), ['src | 1 file · 13 B', '  cart.ts | changed · 13 B · 0 hits']);
  });
  rmSync(join(project, 'src'), { recursive: true });
  await shows('files', []);

  await oracle('msg', 'send', '-f', 'coder', '-t', 'human', '-b', 'Ready for review');
  await eventually(async () => assert.match((await outline('inbox')).join(), /Ready for review/));

  await oracle('claim', '-a', 'tester', 'src/*.ts');
  await eventually(async () =>
    assert.match(
      (await outline('agents')).join('\n'),
      /^tester \| (idle|working) · tests\n {2}src\/\*\.ts \| claimed$/,
    ),
  );

  writeFileSync(join(project, 'warm.txt'), 'text');
  await vscode.commands.executeCommand('agentOracle.warmFolder');
  await eventually(async () => assert.match((await outline('files')).join(), /warm\.txt/));
  await vscode.commands.executeCommand('agentOracle.forgetFiles', { target: join(project, 'warm.txt') });
  await eventually(async () => assert.doesNotMatch((await outline('files')).join(), /warm\.txt/));

  const [tester] = await trees.get('agents').getChildren();
  await vscode.commands.executeCommand('agentOracle.releaseClaim', (await trees.get('agents').getChildren(tester))[0]);
  assert.equal(await oracle('claim'), 'No claims.\n');

  await oracle('task', 'create', '--title', 'Pay', '--created-by', 'lead', '--check', 'npm test');
  await oracle(
    'task',
    'create',
    '--title',
    'Ship',
    '--created-by',
    'lead',
    '--assignee',
    'tester',
    '--depends-on',
    't1',
  );
  await shows('tasks', [
    'Pending | 2',
    '  Pay | t1 · unassigned · 0/1',
    '    npm test | to do',
    '  Ship | t2 · tester · waits for t1',
    '    Pay | depends on · t1 · unassigned · 0/1',
    '      npm test | to do',
  ]);

  // Mail between agents changes no row of the Inbox, and so leaves it alone.
  let redraws = 0;
  trees.get('inbox').onDidChangeTreeData(() => redraws++);
  await oracle('msg', 'send', '-f', 'coder', '-t', 'tester', '-b', 'Between us');
  await eventually(async () => assert.match((await outline('agents')).join(), /tester.* 2 unread/));
  await oracle('msg', 'send', '-f', 'coder', '-t', 'human', '-b', 'For you');
  await eventually(async () => assert.match((await outline('inbox')).join(), /For you/));
  assert.equal(redraws, 1);

  await vscode.commands.executeCommand('agentOracle.showTraffic');
  await eventually(async () =>
    assert.match(
      (await outline('inbox')).join('\n'),
      /Between Agents.*\n.*Between us.*\n {2}Task t2 is assigned to tester: Ship \| lead → tester/,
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
  const configuration = () => vscode.workspace.getConfiguration('agentOracle');
  await eventually(() => assert.equal(configuration().get('shortenResults'), false));
  await configuration().update('shortenResults', undefined, vscode.ConfigurationTarget.Global);
  await eventually(() => assert.deepEqual(JSON.parse(readFileSync(settings, 'utf8')), { holdMinutes: 5 }));
  await oracle('config', 'set', 'holdMinutes', '9');
  await oracle('config', 'set', 'toolGroups', 'bus');
  await eventually(() =>
    assert.deepEqual([configuration().get('holdMinutes'), configuration().get('toolGroups')], [9, ['bus']]),
  );
  await oracle('config', 'unset', 'toolGroups');
  await eventually(() => assert.equal(configuration().inspect('toolGroups').globalValue, undefined));
  assert.deepEqual(JSON.parse(readFileSync(settings, 'utf8')), { holdMinutes: 9 });
  assert.equal(
    existsSync(process.env.CLAUDE_CONFIG_DIR),
    false,
    'Nothing outside our state changes until the person asks.',
  );
};
