import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hooksOf } from '../support/clientTools.mjs';
import { gitIn, npmProject } from '../support/npmProject.mjs';
import { eventually, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const NPM_TEST = { commands: ['npm test'] };

async function project(env) {
  const box = sandbox(env);
  const made = npmProject(box);
  const agent = await box.agent();
  return { box, agent, ...made, run: (input) => agent.text('oracle_run', { ...NPM_TEST, ...input }) };
}

describe.skipIf(process.platform === 'win32')('oracle_run', () => {
  test('reuses a pass, and runs again and reports the failure after each kind of change', async () => {
    const { box, git, run, runs } = await project();
    box.write('../library/index.js', 'sound');
    fs.symlinkSync(box.path('../library'), box.path('node_modules/linked'));
    box.write('../vendor/lib.js', 'sound');
    const vendor = gitIn(box, box.path('../vendor'));
    for (const args of [['init'], ['add', '.'], ['commit', '-m', 'all']]) vendor(...args);
    git('submodule', 'add', box.path('../vendor'), 'vendor');

    const changes = {
      'src/sum.js': 'files (src/sum.js)',
      'fixture.json': 'files (fixture.json)',
      'new.txt': 'files (new.txt)',
      'app.config.js': 'files (app.config.js)',
      'package-lock.json': 'files (package-lock.json)',
      'vendor/lib.js': 'files (vendor/lib.js)',
      '.env': 'ignored files (.env)',
      'dist/out.js': 'ignored files (dist/out.js)',
      'dist/coverage/a.js': 'ignored files (dist/coverage/a.js)',
      'node_modules/.prisma/client/a.js': 'installed dependencies (node_modules/.prisma/client/a.js)',
      'node_modules/dep/package.json': 'installed dependencies (node_modules/dep/package.json)',
      'node_modules/linked/index.js': 'installed dependencies (../library/index.js)',
    };
    for (const [name, cause] of Object.entries(changes)) {
      expect(await run()).toMatch(/^\$ npm test\nexit 0 in/);
      const before = runs();
      expect(await run()).toMatch(/^\$ npm test\nCached result \(\d+s ago\): exit 0[^]*1 passed/);
      const stats = fs.statSync(box.path(name), { throwIfNoEntry: false });
      box.write(name, '// broken\n');
      if (stats) fs.utimesSync(box.path(name), stats.atime, stats.mtime);
      const failure = await run();
      expect(failure).toContain(`changed since it last passed: ${cause}\n`);
      expect(failure).toMatch(/exit 3[^]*FAIL/);
      expect(runs(), name).toBe(before + 1);
      box.write(name, '{}');
    }
  }, 120_000);

  test('agents and the command share a pass, but not across environments or worktrees, and force runs anyway', async () => {
    const { box, git, run, runs } = await project();
    await run();
    const other = async (options) => (await box.agent(options)).text('oracle_run', NPM_TEST);
    expect(await other({ env: { TMUX_PANE: '%9', VSCODE_PID: '1' } })).toContain('Cached result');
    expect(await other({ env: { TERMS_URL: 'x' } })).toMatch(/exit 0 in.*the environment/);
    expect(await other({ env: { MODE: 'broken' } })).toMatch(/exit 3.*the environment/);
    expect(await run()).toContain('exit 0 in');
    expect(await run({ force: true })).toContain('exit 0 in');
    expect(runs()).toBe(5);

    git('worktree', 'add', '../feature');
    box.write('../feature/src/sum.js', 'broken');
    expect(await other({ cwd: box.path('../feature') })).toContain('exit 3');
    expect(await box.oracle(['run', '--', 'npm', 'test'], { cwd: box.path('../feature') })).toMatchObject({
      code: 3,
      stdout: expect.stringContaining('FAIL'),
    });
    await box.ok(['run', '--', 'npm', 'test']);
    expect(await box.oracle(['run', '--', 'npm', 'test'])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining('Cached result'),
    });
  });

  test.each(['src/sum.js', '.env', 'node_modules/dep/package.json'])(
    '%s changing during the run keeps its pass from being reused',
    async (name) => {
      const { box, run, runs } = await project();
      const hold = box.write('../home/hold', '');
      const running = run();
      await eventually(() => expect(runs()).toBe(1));
      box.write(name, 'broken');
      fs.rmSync(hold);
      expect(await running, 'the run in progress').toMatch(/exit 0/);
      expect(await run(), 'the next run').toContain('exit 3');
    },
  );

  test('two that ask at once share one run, even one that fails', async () => {
    const { box, run, runs } = await project();
    box.write('src/sum.js', 'broken');
    const [hold, second] = [box.write('../home/hold', ''), await box.agent()];
    await box.ok(['stats']);
    const both = Promise.all([run(), second.text('oracle_run', NPM_TEST)]);
    await eventually(() => expect(runs()).toBe(1));
    await new Promise((resolve) => setTimeout(resolve, 1000));
    fs.rmSync(hold);
    for (const reply of await both) expect(reply).toContain('exit 3');
    expect(runs()).toBe(1);
  });

  test('nothing is reused outside git', async () => {
    const { box, run, runs } = await project();
    fs.rmSync(box.path('.git'), { recursive: true });
    await run();
    expect(await run()).toContain('exit 0 in');
    expect(runs()).toBe(2);
  });

  test('a syntax error beside a passing test comes through 5 MB of noise, and all of it can be read', async () => {
    const { box, agent, run } = await project();
    box.write('package.json', JSON.stringify({ scripts: { test: 'node --test suite/*.js' } }));
    // As diagnostics, because Node's runner breaks a test's own output wherever a pipe's chunk ends.
    const noisy = `require('node:test')('passes', (t) => { for (let i = 0; i < 25000; i++) t.diagnostic('\\x1b[32mline ' + i + ' ' + 'handled an Error without fuss'.padEnd(90, '!')); });`;
    for (const [name, code] of [
      ['a', noisy],
      ['b', 'const = 1;'],
      ['c', noisy],
    ])
      box.write(`suite/${name}.js`, code);
    const text = await run();
    expect(text).toMatch(/exit 1 in[^]*SyntaxError: Unexpected token[^]*fail 1/);
    expect(text.length).toBeLessThan(8000);
    expect(text).not.toContain('\x1b');
    const [, path] = /All of it, for read or grep: (.*)\]/.exec(text);
    expect(await agent.text('grep', { pattern: 'without fuss', path, output: 'count' })).toBe(
      '50,000 matches in 1 file',
    );
  });

  test.each(['timeout', 'cancellation'])('a %s ends the whole process group', async (how) => {
    const { box, agent } = await project();
    box.write(
      'check.js',
      `require('fs').writeFileSync(process.env.HOME + '/pid', '' + process.pid); process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);`,
    );
    await box.ok(['config', 'set', 'runTimeoutSeconds', how === 'timeout' ? '3' : '100']);
    const controller = new AbortController();
    const running = agent.text('oracle_run', NPM_TEST, { signal: controller.signal });
    const pid = await eventually(() => fs.readFileSync(join(box.home, 'pid'), 'utf8'));
    if (how === 'timeout') expect(await running).toContain('timed out');
    else {
      controller.abort();
      await expect(running).rejects.toThrow(/aborted/);
    }
    await eventually(async () => expect((await box.run('ps', ['-o', 'stat=', '-p', pid])).stdout).toMatch(/^(Z|$)/));
  });

  test("the project's own programs are found, and Claude Code's rules and plan mode hold", async () => {
    const { box, agent, run } = await project({ ...STRUCTURED, ORACLE_PLUGIN: '1', ELECTRON_RUN_AS_NODE: '1' });
    fs.chmodSync(box.write('.venv/bin/pytest', '#!/bin/sh\necho "[$2] [$ELECTRON_RUN_AS_NODE]"'), 0o755);
    expect(await run({ commands: 'pytest -k "not (a or b)"' })).toContain('[not (a or b)] []');
    await expectRefusal(hooksOf(agent).ours('oracle_run', NPM_TEST, { mode: 'plan' }), 'plan_mode');
    box.write('.claude/settings.json', '{"permissions":{"deny":["Bash(npm test:*)"]}}');
    await expectRefusal(
      hooksOf(agent).ours('oracle_run', { commands: ['pytest', 'npm test'] }),
      'denied',
      /denied by the rule Bash/,
    );
  });

  test("outcomes in the client's own shell answer questions and drop a pass, and hints come once if asked for", async () => {
    const { box, agent, run, runs } = await project({ ORACLE_PLUGIN: '1' });
    const hooks = hooksOf(agent, { cwd: box.project });
    const inShell = async () =>
      (await hooks.builtIn({ tool: 'Bash', input: { command: 'npm test 2>&1' }, response: { stdout: '' } })).injected;
    const ask = () => agent.text('oracle_ask', { question: 'are tests passing?' });
    expect(await inShell()).toBe('');
    expect(await ask()).toMatch(/^npm test passed \ds ago, on these very files/);
    expect(await run()).toContain('exit 0 in');
    expect(await inShell()).toBe('');
    await box.ok(['config', 'set', 'hints', 'true']);
    expect(await inShell(), 'the first time').toContain('oracle_run would have');
    expect(await inShell(), 'the second time').toBe('');

    await hooks.fire('PostToolUseFailure', {
      tool: 'Bash',
      input: { command: 'npm test' },
      error: 'Exit code 1\nFAIL',
    });
    expect(await ask()).toMatch(/^npm test failed \(exit 1\)/);
    await run();
    await run();
    expect(runs()).toBe(2);
    expect(await agent.text('oracle_stats')).toMatch(/1 hits in 3 .*\n.*run 3\/4/);
    expect((await box.json(['stats'])).lifetime.seconds_saved).toBeGreaterThan(0);
  });
});
