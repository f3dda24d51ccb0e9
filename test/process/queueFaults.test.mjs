import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isAlive, queueProject } from '../support/queueProject.mjs';
import { eventually } from '../support/sandbox.mjs';

const WORK = { write: { 'src/a.js': '// a\n' } };
const BY_CHECKS = ['--land', 'checks'];
/** In a session of its own, as a client's shell starts a server. */
const SERVER = {
  run: `node -e "const c = require('child_process').spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }); c.unref(); require('fs').writeFileSync(process.env.HOME + '/server', String(c.pid))"`,
};
const serverOf = (box) => Number(readFileSync(join(box.home, 'server'), 'utf8'));

describe.skipIf(process.platform === 'win32')('the queue', () => {
  test.each(['SIGKILL', 'SIGINT'])(
    'ended by %s leaves no process, and the next run goes on with the work',
    async (signal) => {
      const { box, plan, run, turnsOf, status } = queueProject({ t1: [[WORK, SERVER, { hang: true }], []] });
      await plan('- A');
      const running = box.oracle(['queue', 'run']);
      await eventually(() => expect(serverOf(box)).toBeGreaterThan(0));
      expect((await status()).running).toMatchObject([{ task: 't1', step: 'thinking' }]);
      running.child.kill(signal);
      expect((await running).code).toBe(signal === 'SIGINT' ? 0 : null);
      const [first] = turnsOf('t1');
      await eventually(() => expect([first.pid, serverOf(box)].filter(isAlive)).toEqual([]));
      expect((await run(...BY_CHECKS)).landed).toMatchObject([{ task: 't1' }]);
      expect([box.read('src/a.js'), turnsOf('t1')[1].resumed]).toEqual(['// a\n', first.session]);
    },
  );

  test('killed between a merge and its cleaning up removes the worktree in the next run', async () => {
    const { box, git, plan, run, set } = queueProject();
    await plan('- A');
    await set('worktreeTeardown', { [box.project]: 'kill -9 $PPID' });
    expect((await box.oracle(['queue', 'run', ...BY_CHECKS])).code).toBe(null);
    await set('worktreeTeardown', {});
    await run();
    expect(git('branch', '--list', 'oracle/*')).toBe('');
  });

  test('ends what a worker started when its turn ends', async () => {
    const { box, plan, status } = queueProject({ t1: [[WORK, SERVER]] });
    await plan('- A');
    box.oracle(['queue', 'run', '--watch']);
    await eventually(async () => expect((await status()).needsYou).toHaveLength(1));
    expect(isAlive(serverOf(box))).toBe(false);
  });

  test('stops the worker of a task that is cancelled', async () => {
    const { box, plan, run, turnsOf } = queueProject({ t1: [[{ hang: true }]] });
    await plan('- A');
    const running = run();
    await eventually(() => expect(turnsOf('t1')).toHaveLength(1));
    await box.ok(['task', 'update', 't1', '--status', 'cancelled']);
    expect(await running).toMatchObject({ needsYou: [], waiting: [] });
  });

  test.each([
    ['prints without end', [{ flood: true }], 'failed', 'after it had printed'],
    ['repeats itself', [{ repeat: 5 }, { hang: true }], 'failed', 'the same call 5 times'],
    ['takes too long', [{ hang: true }], 'time', '0.05 minutes'],
  ])('stops a worker that %s, and harms no other task', async (_, turn, kind, words) => {
    const { plan, run, turnsOf } = queueProject({ t1: [turn] });
    await plan(`- A${kind === 'time' ? '\n  Minutes: 0.05' : ''}\n- B`);
    const { needsYou, landed } = await run(...BY_CHECKS);
    expect(needsYou).toMatchObject([{ task: 't1', kind, text: expect.stringContaining(words) }]);
    await run();
    expect([landed.length, turnsOf('t1').length]).toEqual([1, 1]);
  });

  test('tries a crash again', async () => {
    const { plan, run } = queueProject({ t1: [[{ run: 'kill -9 $PPID' }], [WORK]] });
    await plan('- A');
    expect((await run(...BY_CHECKS)).landed).toHaveLength(1);
  });

  test('halts when several tasks fail in the same way, and the next run tries them again', async () => {
    const { box, plan, play, run, status, turnsOf } = queueProject({ all: [[{ fail: 'Not logged in' }]] });
    await plan('- A\n- B\n- C');
    expect(await box.oracle(['queue', 'run'])).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/same way: .*Not logged in/),
    });
    expect(turnsOf('t3')).toEqual([]);
    expect((await status()).needsYou).toMatchObject([{ task: 't1', kind: 'failed' }, { task: 't2' }]);
    play({});
    expect((await run(...BY_CHECKS)).landed).toHaveLength(3);
  });

  test.skipIf(process.platform !== 'linux')(
    'says so when the hub can store nothing more, and loses no work',
    async () => {
      const { box, plan, play, run } = queueProject();
      await plan('- A\n- B');
      const limit = (bytes) => `prlimit --pid ${box.hubPid()} --fsize=${bytes}:`;
      play({ t1: [[WORK, { run: limit(1) }], []] });
      const outcome = await box.oracle(['queue', 'run', '--parallel', '1']);
      expect(outcome).toMatchObject({ code: 1, stdout: expect.stringContaining('Nothing was stored') });
      await box.run('sh', ['-c', limit('unlimited')]);
      expect((await run(...BY_CHECKS)).landed).toHaveLength(2);
      expect(box.read('src/a.js')).toBe('// a\n');
    },
  );

  test('ends at --until', async () => {
    const { plan, run } = queueProject({ t1: [[{ hang: true }]] });
    await plan('- A');
    expect(await run('--until', '4s')).toMatchObject({ stoppedBy: 'until', needsYou: [], waiting: [{ task: 't1' }] });
  });

  test.each([
    [['--client', 'codex'], 'no_client'],
    [['t9'], 'not_found'],
    [['t1', '-a', 'other'], 'not_permitted'],
    [['--parallel', '0'], 'invalid_argument'],
    [['--until', 'soon'], 'invalid_argument'],
  ])('refuses %j', async (flags, code) => {
    const { box, plan } = queueProject();
    await plan('- A');
    const PATH = [join(box.home, 'bin'), '/usr/bin', '/bin'].join(':');
    const { stdout } = await box.oracle(['queue', 'run', ...flags, '--json'], { env: { PATH } });
    expect(JSON.parse(stdout).error.code).toBe(code);
  });
});
