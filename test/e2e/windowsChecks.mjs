// These run on Windows's Node, one after another, with one sandbox and one agent. windows.test.mjs reports them.
import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { crc32 } from 'node:zlib';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';
import { DIST } from '../../scripts/sandbox.mjs';
import { writeWhereDifferent } from '../../src/clients/runtime';
import { shimFiles } from '../../src/clients/shims';
import { windowsProgram } from '../../src/core/base/platform';
import { VERSION } from '../../src/core/base/version';
import { hooksOf } from '../support/clientTools.mjs';
import { connectToHub } from '../support/hubSocket.mjs';
import { asLines, reply } from '../support/transcripts.mjs';

const PLUGIN = '../home/.claude/skills/oracle';

/** C:\code as /c/code. */
const asInGitBash = (path) => `/c${path.slice(2).replaceAll('\\', '/')}`;

async function until(what, isSo) {
  for (const deadline = Date.now() + 30_000; !(await isSo()); await sleep(50)) assert.ok(Date.now() < deadline, what);
}

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

async function assertRefused(call, pattern) {
  const { isError, text } = await call;
  assert.match(text, pattern);
  assert.equal(isError, true);
}

/** Puts a program in the project as npm would, as a batch file that runs a script. */
function installProgram(box, name, code) {
  const script = box.write(`node_modules/${name}.js`, code);
  box.write(`node_modules/.bin/${name}.cmd`, `@"${process.execPath}" "${script}" %*\r\n`);
}

const wakeHook = (box) => JSON.parse(box.read(`${PLUGIN}/hooks/hooks.json`)).hooks.Stop.at(-1).hooks[0];

export const CHECKS = {
  async 'mail goes from the command line to an agent'(box, agent) {
    await box.ok(['msg', 'send', '-f', 'lead', '-t', 'coder', '-b', 'héllo']);
    assert.match(await agent.text('oracle_msg_inbox', { agent: 'coder' }), /héllo/);
  },

  async 'a file is written, edited, read by each spelling and deleted'(box, agent) {
    await agent.text('write', { path: 'src\\new\\a.ts', content: 'one\r\ntwo\r\n' });
    await agent.text('edit', { path: 'src/new/a.ts', old_string: 'two', new_string: 'three' });
    const path = box.path('src/new/a.ts');
    assert.equal(fs.readFileSync(path, 'utf8'), 'one\r\nthree\r\n');
    for (const given of [path, asInGitBash(path), `c${path.slice(1)}`, `\\\\?\\${path}`])
      assert.match(await agent.text('read', { path: given }), /three/, given);
    await agent.text('delete', { path: asInGitBash(path) });
    assert.equal(fs.existsSync(path), false);
  },

  async 'the batch file runs the command with no Node on PATH, also from a home whose name is not ASCII'(box) {
    const home = dirname(box.write('José/cli.js', 'console.log(process.argv[2]); process.exitCode = 3;'));
    const runFrom = (runtimeFolder, argument) => {
      const { USERPROFILE } = process.env;
      process.env.USERPROFILE = home;
      writeWhereDifferent(shimFiles(box.path('bin'), runtimeFolder, {}));
      process.env.USERPROFILE = USERPROFILE;
      const env = { PATH: box.path('bin'), USERPROFILE: home };
      return box.run(windowsProgram('cmd.exe'), ['/d', '/c', 'oracle', argument], { env });
    };
    assert.equal((await runFrom(DIST, '--version')).stdout.trim(), VERSION);
    const { stdout, code } = await runFrom(home, 'two words');
    assert.equal(stdout.trim(), 'two words');
    assert.equal(code, 3);
  },

  async 'a name that Windows cannot have is refused'(box, agent) {
    for (const path of ['nul', 'src\\con.txt', 'a.txt.', 'a.txt:stream'])
      await assertRefused(agent.call('write', { path, content: 'x' }), /cannot be a file's name on Windows/);
  },

  async 'a file that another process has open is edited'(box, agent) {
    const path = box.write('open.txt', 'before');
    const reader = fs.openSync(path, 'r');
    await agent.text('edit', { path, old_string: 'before', new_string: 'after' });
    fs.closeSync(reader);
    assert.equal(box.read('open.txt'), 'after');
  },

  async 'globs may have backslashes'(box, agent) {
    box.write('src/one.ts', 'const needle = 1;\n');
    box.write('src/deep/two.ts', 'const needle = 2;\n');
    assert.match(await agent.text('glob', { pattern: 'src\\*.ts' }), /one\.ts/);
    assert.match(await agent.text('glob', { pattern: box.path('src\\**\\t*.ts') }), /two\.ts/);
    assert.match(await agent.text('glob', { pattern: `${asInGitBash(box.project)}/src/*.ts` }), /one\.ts/);
    assert.match(await agent.text('batch_read', { paths: ['src\\*.ts'] }), /needle = 1/);
    assert.match(await agent.text('grep', { pattern: 'needle', path: 'src\\*.ts' }), /needle = 1/);
    const found = await agent.text('grep', { pattern: 'needle', include: ['src\\**'], exclude: ['src\\deep\\'] });
    assert.deepEqual(found.match(/needle = \d/g), ['needle = 1']);
  },

  async 'search ranks the files'(box, agent) {
    box.write('src/invoice.ts', 'export function totalOfInvoice() {}\n');
    assert.match(await agent.text('search', { query: 'invoice total' }), /src\/invoice\.ts/);
  },

  async 'claims that differ only in case overlap'(box, agent) {
    await box.ok(['claim', 'New.ts'], { env: { ORACLE_AGENT_NAME: 'lead' } });
    assert.match(await agent.text('oracle_claim', { paths: ['new.ts'] }), /New\.ts.*lead|lead.*New\.ts/);
  },

  async "a program in the project's own folder is never taken for one on PATH"(box, agent) {
    box.write('git.cmd', `@echo ran> "${box.path('ran.txt')}"\r\n`);
    await agent.text('oracle_status');
    assert.equal(fs.existsSync(box.path('ran.txt')), false);
    box.write('mypy.cmd', box.read('git.cmd'));
    await assertRefused(agent.call('oracle_run', { commands: ['mypy'] }), /mypy is not installed/);
  },

  async 'a command keeps the backslashes of its paths, and gives its output and exit code'(box, agent) {
    installProgram(box, 'pytest', 'console.log(process.argv[2]); console.error("it failed"); process.exitCode = 3');
    const text = await agent.text('oracle_run', { commands: ['pytest tests\\unit\\test_a.py'] });
    assert.match(text, /^tests\\unit\\test_a\.py/m);
    assert.match(text, /it failed/);
    assert.match(text, /exit 3/);
  },

  async "a run in the client's PowerShell is recorded"(box, agent) {
    const call = { tool: 'PowerShell', input: { command: 'vitest run .\\src' }, response: { stdout: '' } };
    await hooksOf(agent, { cwd: box.project }).builtIn(call);
    const answer = () => agent.text('oracle_ask', { question: 'Did the tests pass?' });
    await until('The answer names the run.', async () => /vitest run '\.\\src' passed/.test(await answer()));
  },

  async 'rules bind as Claude Code spells them'(box, agent) {
    const folders = ['private', 'anywhere', 'native'];
    const deny = [
      `Read(/${asInGitBash(box.project)}/private/**)`,
      'Read(//**/anywhere/**)',
      `Read(${box.path('native')}\\**)`,
      'PowerShell(PyTest *)',
    ];
    box.write('.claude/settings.json', JSON.stringify({ permissions: { deny } }));
    for (const folder of folders) {
      box.write(`${folder}/a.txt`, 'hidden');
      await assertRefused(agent.call('read', { path: `${folder.toUpperCase()}\\a.txt` }), /denied by the rule/);
    }
    assert.doesNotMatch(await agent.text('grep', { pattern: 'hidden' }), /a\.txt/);
    assert.match(await agent.text('read', { path: 'package.json' }), /\{\}/);
    await assertRefused(agent.call('oracle_run', { commands: ['pytest'] }), /denied by the rule PowerShell/);
  },

  async 'a command ends when its server is killed'(box) {
    fs.mkdirSync(box.path('node_modules/.bin'), { recursive: true });
    fs.linkSync(process.execPath, box.path('node_modules/.bin/jest.exe'));
    box.write(
      'hang.js',
      'require("fs").writeFileSync("pids", `${process.pid} ${process.ppid}`); setInterval(() => {}, 1000)',
    );
    const server = await box.agent();
    server.call('oracle_run', { commands: ['jest hang.js'] }).catch(() => {});
    await until('The command starts.', () => fs.existsSync(box.path('pids')) && box.read('pids'));
    process.kill(server.pid);
    const [command, guard] = box.read('pids').split(' ').map(Number);
    await until('The command ends.', () => !isRunning(command));
    await until('Its guard ends.', () => !isRunning(guard));
  },

  async 'cost counts a transcript'(box) {
    const rows = asLines([reply({ input: 1_000_000 })], { sessionId: 's9', cwd: box.project });
    box.write(`../home/.claude/projects/${box.project.replace(/[^a-zA-Z0-9]/g, '-')}/s9.jsonl`, rows);
    assert.equal((await box.json(['cost'])).total.usd, 5);
  },

  async 'after set-up the doctor finds all well'(box) {
    await box.ok(['setup-mcp', '--client', 'claude-code']);
    assert.match(await box.ok(['doctor']), /ok {3}Hooks.*\nok {3}ripgrep.*\nok {3}Bus/);
  },

  async 'the wake hook needs no shell and no variable of ours'(box) {
    const session = await box.agent({ env: { ORACLE_AGENT_NAME: 'sleeper' } });
    const hooks = hooksOf(session, { session: 'asleep', cwd: box.project });
    await hooks.fire('UserPromptSubmit');
    await hooks.fire('Stop');
    await box.ok(['msg', 'send', '-f', 'lead', '-t', 'sleeper', '-b', 'get up']);
    const { command, args } = wakeHook(box);
    const env = { ORACLE_WAKE: '1', ORACLE_HOME_DIR: join(box.root, 'another') };
    const { code, stderr } = await box.run(command, args, { env, input: '{"session_id":"asleep"}' });
    assert.match(stderr, /get up/);
    assert.equal(code, 2);
  },

  async "with no Node, the wake hook runs on the editor's runtime"(box) {
    const editor = join(box.root, 'VS Code', 'Code.exe');
    fs.mkdirSync(dirname(editor));
    fs.linkSync(process.execPath, editor);
    const asEditor = '--import=data:text/javascript,process.versions.electron="1"';
    await box.run(editor, [asEditor, join(DIST, 'cli.js'), 'setup-mcp', '--client', 'claude-code'], {
      env: { PATH: box.home },
    });
    const { command, args } = wakeHook(box);
    const probe = box.write(
      'probe.js',
      'console.log(JSON.stringify([process.execPath, process.env.ELECTRON_RUN_AS_NODE]))',
    );
    const { stdout } = await box.run(command, args, { env: { NODE_OPTIONS: `--require=${probe}` } });
    assert.equal(stdout.trim(), JSON.stringify([editor, '1']));
  },

  async 'a waiter ends when its parent is killed'(box) {
    const session = await box.agent({ env: { ORACLE_AGENT_NAME: 'orphan' } });
    await hooksOf(session, { session: 'left', cwd: box.project }).fire('UserPromptSubmit');
    // It is detached, or Node would end it along with its parent.
    const start = `const waiter = require('child_process').spawn(process.execPath, process.argv.slice(1), { detached: true });
      waiter.stdin.end('{"session_id":"left"}');
      console.log(waiter.pid)`;
    const clients = async () => (await box.json(['hub', 'status'])).clients;
    const before = await clients();
    const parent = box.run(process.execPath, ['-e', start, join(DIST, 'cli.js'), 'hook', 'wake'], {
      env: { ORACLE_WAKE: '1' },
    });
    await until('The waiter connects.', async () => (await clients()) > before);
    const waiter = Number(parent.output());
    assert.equal(isRunning(waiter), true);
    parent.child.kill();
    await until('The waiter ends.', () => !isRunning(waiter));
  },

  async 'the hub serves no client that cannot prove itself, and tells an old one to refresh'(box) {
    await assert.rejects(connectToHub(box, { proof: undefined }), /from before an update/);
    await assert.rejects(connectToHub(box, { proof: 'f'.repeat(64), version: '99.0.0' }), /did not prove/);
    const { call } = await connectToHub(box);
    assert.equal((await call('status')).pid, box.hubPid());
  },

  async "a program that has taken a dead hub's pipe is told nothing"(box) {
    const endpoint = `\\\\.\\pipe\\taken-${process.pid}`;
    box.write('../taken/hub/owners/owner.1', JSON.stringify({ endpoint, secret: 'of the dead hub' }));
    const heard = [];
    const server = createServer((socket) => {
      const rpc = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
      rpc.onRequest((method) => (heard.push(method), { proof: 'f'.repeat(64), challenge: 'c' }));
      rpc.listen();
    }).listen(endpoint);
    const env = { ORACLE_HOME_DIR: join(box.root, 'taken') };
    const { stderr } = await box.oracle(['msg', 'send', '-f', 'a', '-t', 'b', '-b', 'private'], { env });
    server.close();
    assert.match(stderr, /Another program has taken the hub's pipe/);
    assert.deepEqual(heard, ['prove']);
  },

  async 'changes are still reported as made when their log has grown long'(box, agent) {
    const log = join(box.state, 'changes', 'changes.log');
    await box.ok(['hub', 'stop']);
    const entry = JSON.stringify({ state: 'abandoned', request: 'x'.repeat(17 * 2 ** 20) });
    fs.appendFileSync(log, `${crc32(entry).toString(16).padStart(8, '0')} ${entry}\n`);
    for (const content of ['a', 'b']) await agent.text('write', { path: 'grown.txt', content, append: true });
    assert.equal(box.read('grown.txt'), 'ab');
    assert.ok(fs.statSync(log).size < 2 ** 20, 'The log is short again.');
  },
};
