import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { hooksOf, readCall } from '../support/clientTools.mjs';
import { copyAsVersion } from '../support/otherVersion.mjs';
import { eventually, expectRefusal, sampleText, sandbox, STRUCTURED } from '../support/sandbox.mjs';
import { hubOnShiftedClock } from './support/clock.mjs';
import { hubsOf } from './support/processes.mjs';
import { IS_SHORT } from './support/seed.mjs';

const TEXT = sampleText(200);

describe.skipIf(process.platform !== 'linux')('a hub', () => {
  test('that is stopped is not displaced, fails our tools clearly, and does each late change at most once', async () => {
    const box = sandbox({ ...STRUCTURED, TOOL_TIMEOUT: '1' });
    const path = box.write('a.ts', TEXT);
    const agent = await box.agent({ env: { ORACLE_PLUGIN: '1' } });
    await eventually(() => agent.text('oracle_msg_register', { name: 'coder' }));
    const pid = box.hubPid();
    const hooks = hooksOf(agent);
    box.signalHub('SIGSTOP');

    const newcomer = await box.agent({ env: { ORACLE_PLUGIN: '1' } });
    for (const session of [hooks, hooksOf(newcomer)]) {
      for (const event of ['UserPromptSubmit', 'PermissionRequest', 'Stop'])
        expect(await session.fire(event)).toBeUndefined();
      await session.builtIn(readCall(path, TEXT));
      expect((await session.builtIn(readCall(path, TEXT))).text).toContain('[Lines 1-201');
    }
    for (const [tool, input] of Object.entries({
      oracle_msg_send: { to: 'lead', body: 'Late' },
      oracle_task_list: {},
      write: { path: 'b.txt', content: 'once\n', append: true },
    }))
      await expectRefusal(
        agent.call(tool, input),
        new RegExp(`process ${pid}\\) did not answer.*look before you repeat`),
      );
    expect(await agent.text('grep', { pattern: 'value7 ' })).toContain('a.ts');
    expect(await box.oracle(['hook', 'stop', 'coder'], { input: '{}' })).toEqual({ code: 0, stdout: '', stderr: '' });

    box.signalHub('SIGCONT');
    await eventually(() => newcomer.text('oracle_msg_agents'));
    await agent.text('oracle_msg_send', { to: 'lead', body: 'After' });
    expect((await box.json(['msg', 'inbox', '-a', 'lead'])).map(({ body }) => body)).toEqual(['Late', 'After']);
    expect(box.read('b.txt')).toBe('once\n');
    expect(hubsOf(box)).toEqual([pid]);
  });

  test('gives way to a newer version under traffic, and old sessions keep their names, waits and mail', async () => {
    const box = sandbox(STRUCTURED);
    const newer = copyAsVersion(box, '99.0.0');
    const [old, waiter] = [await box.agent(), await box.agent()];
    await old.text('oracle_msg_register', { name: 'old' });
    await waiter.text('oracle_msg_register', { name: 'waiter' });
    const waiting = waiter.text('oracle_msg_inbox', { wait: true });
    const numbers = Array.from({ length: 200 }, (_, number) => String(number));
    let updating;
    for (const body of numbers) {
      if (body === '20')
        updating = box
          .agent({ args: [join(newer, 'mcp.js')] })
          .then(async (agent) => (await agent.text('oracle_msg_register', { name: 'new' }), agent));
      if (body === '150') await updating;
      await old.text('oracle_msg_send', { to: 'new', body });
    }
    const updated = await updating;
    await updated.text('oracle_msg_send', { to: 'waiter', body: 'From the new one' });
    expect(await waiting).toContain('From the new one');
    const { messages } = await updated.data('oracle_msg_inbox', { limit: 200 });
    expect(messages.map(({ from, body }) => `${from} ${body}`)).toEqual(numbers.map((body) => `old ${body}`));

    // Whichever starts the next hub, the newer ends up serving, and stays.
    for (let round = 0; round < (IS_SHORT ? 4 : 8); round++) {
      box.signalHub('SIGKILL');
      await Promise.all([old, updated].map((agent) => agent.text('oracle_msg_agents')));
      const { pid, version } = await box.json(['hub', 'status']);
      await box.ok(['msg', 'agents']);
      expect(version).toBe('99.0.0');
      expect(box.hubPid()).toBe(pid);
    }
    await eventually(() => expect(hubsOf(box)).toHaveLength(1));
  });

  test('and its agents go on when the clock jumps a year either way', async () => {
    const box = sandbox(STRUCTURED);
    const { hub, option, jump } = await hubOnShiftedClock(box);
    const agent = await box.agent({ args: [option, join(DIST, 'mcp.js')] });
    await agent.text('oracle_msg_register', { name: 'coder' });

    let replyTo;
    for (const days of [0, 365, -365, 0]) {
      const path = box.write('a.ts', TEXT);
      const { content_hash } = await agent.data('read', { path });
      await agent.text('oracle_read', { path, full: true });
      jump(days);
      box.write('a.ts', TEXT.replace('value7 ', 'valueX '));
      // Time that has passed makes a conversation forget, and time that is taken back does not make it remember.
      expect((await agent.data('oracle_read', { path })).is_diff).toBe(
        days === 365 || (days === 0 && replyTo) ? undefined : true,
      );
      expect((await agent.data('read', { path, known_hash: content_hash })).content).toContain('+const valueX');
      expect(await agent.text('search', { query: 'valueX' })).toContain('7:const valueX');
      replyTo = (await agent.data('oracle_msg_send', { from: 'lead', to: 'coder', body: String(days), replyTo })).id;
      await box.ok(['msg', 'dead']);
    }
    for (const [tool, input] of Object.entries({ oracle_msg_inbox: {}, oracle_msg_thread: { id: replyTo } }))
      expect((await agent.data(tool, input)).messages.map(({ body }) => body)).toEqual(['0', '365', '-365', '0']);
    expect(box.hubPid()).toBe(hub.child.pid);
  });
});
