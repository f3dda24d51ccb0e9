import { describe, expect, test } from 'vitest';
import { editCall, hooksOf, readCall } from '../support/clientTools.mjs';
import { gitIn } from '../support/npmProject.mjs';
import { eventually, sandbox } from '../support/sandbox.mjs';

const BASH = { tool: 'Bash', input: { command: 'true' }, response: { stdout: '' } };

async function session(box, { id = 's1', name, cwd } = {}) {
  const agent = await box.agent({ cwd, env: { ORACLE_PLUGIN: '1', ...(name && { ORACLE_AGENT_NAME: name }) } });
  const hooks = hooksOf(agent, { session: id });
  await hooks.fire('UserPromptSubmit');
  // An answer from the hub comes after all that it has pushed so far.
  const settle = () => agent.text('oracle_msg_agents');
  const ownName = await eventually(async () => /^You are (\S+)\./.exec(await settle())[1]);
  const injected = async (call = BASH, thread = hooks) => (await settle(), (await thread.builtIn(call)).injected);
  const stop = async () => (await settle(), (await hooks.fire('Stop'))?.additionalContext);
  return { agent, hooks, name: ownName, settle, injected, stop };
}

const send = (box, to, body) => box.ok(['msg', 'send', '-f', 'lead', '-t', to, '-b', body]);
const stateOf = async (box) => (await box.json(['msg', 'agents']))[0].state;
const waiter = (box, env = { ORACLE_WAKE: '1' }) => box.oracle(['hook', 'wake'], { env, input: '{"session_id":"s1"}' });

describe('between tool calls', () => {
  test('mail comes once, bounded, and is delivered but not read, also across a hub crash', async () => {
    const box = sandbox();
    const { name, injected, settle } = await session(box);
    expect(await injected()).toBe('');
    for (let index = 0; index < 4; index++) await send(box, name, '\n'.repeat(19_000) + index);
    const seen = [];
    for (let text; (text = await injected());) {
      expect(text.length).toBeLessThan(10_000);
      seen.push(...text.match(/^\[m\d+/gm));
      await settle();
      box.signalHub('SIGKILL');
    }
    expect(seen).toEqual(['[m1', '[m2', '[m3', '[m4']);
    expect(await box.ok(['msg', 'status', 'm1'])).toMatch(/delivered \d+s ago, not acknowledged/);
  });

  test('a subagent gets the mail of the name that it registered, until it ends', async () => {
    const box = sandbox();
    const { agent, injected } = await session(box, { name: 'main' });
    const sub = hooksOf(agent, { agent: 'sub' });
    await sub.ours('oracle_msg_register', { name: 'helper' });
    await sub.ours('oracle_msg_send', { to: 'lead', body: 'hello' });
    expect((await box.json(['msg', 'inbox', '-a', 'lead']))[0].from).toBe('helper');
    await send(box, 'helper', 'for the helper');
    await send(box, 'main', 'for main');
    await hooksOf(agent, { agent: 'nosy' }).ours('oracle_msg_inbox', {});
    expect(await injected(BASH, hooksOf(agent, { agent: 'other' })), 'another subagent').toBe('');
    expect(await injected(), 'the main agent').toContain('for main');
    expect(await injected(), 'the main agent again').toBe('');
    expect(await injected(BASH, sub), 'the subagent').toContain('for the helper');
    await sub.fire('SubagentStop');
    await send(box, 'helper', 'too late');
    expect(await injected()).toContain('too late');
  });

  test('a cancelled wait loses nothing, and mail that the inbox gave is not added again', async () => {
    const box = sandbox();
    const { agent, hooks, name, injected } = await session(box);
    await expect(
      agent.call('oracle_msg_inbox', { wait: true }, { signal: AbortSignal.timeout(200) }),
    ).rejects.toThrow();
    await send(box, name, 'one');
    expect(await injected()).toContain('> one');
    await send(box, name, 'two');
    expect(await hooks.ours('oracle_msg_inbox', {})).toMatchObject({
      text: expect.stringContaining('> two'),
      injected: '',
    });
  });
});

describe('at Stop and when idle', () => {
  test("a self-joined agent is held up by nothing but the person's mail", async () => {
    const box = sandbox();
    const { name, stop } = await session(box);
    await send(box, name, 'from a peer');
    expect(await stop()).toBeUndefined();
    await box.asPerson(['msg', 'send', '-t', name, '-b', 'from the person']);
    expect(await stop()).toMatch(/human \(the user\).*\n> from the person/);
  });

  test('a named agent continues once per message, never for a broadcast, and not past the cap', async () => {
    const box = sandbox();
    await box.ok(['config', 'set', 'wakesPerHour', '1']);
    const { stop } = await session(box, { name: 'coder' });
    await send(box, '*', 'to all');
    expect(await stop()).toBeUndefined();
    await send(box, 'coder', 'first');
    expect(await stop(), 'the first Stop').toContain('> first');
    expect(await stop(), 'the second Stop').toBeUndefined();
    await send(box, 'coder', 'second');
    expect(await stop()).toBeUndefined();
    expect(await box.ok(['msg', 'agents'])).toContain('wake-up cap reached');
  });

  test('presence follows the hooks and the connection', async () => {
    const box = sandbox();
    const { agent, hooks, settle } = await session(box, { name: 'coder' });
    const states = { prompted: await stateOf(box) };
    const steps = {
      askedPermission: () => hooks.fire('PermissionRequest'),
      ranTool: () => hooks.builtIn(BASH),
      stopped: () => hooks.fire('Stop'),
    };
    for (const [name, step] of Object.entries(steps)) {
      await step();
      await settle();
      states[name] = await stateOf(box);
    }
    await agent.close();
    states.closed = await stateOf(box);
    expect(states).toEqual({
      prompted: 'working',
      askedPermission: 'waiting',
      ranTool: 'working',
      stopped: 'idle',
      closed: 'offline',
    });
  });

  test('there is one waiter: a newer one retires it, it outlives a hub crash, and it ends with its session', async () => {
    const box = sandbox();
    const { agent, stop } = await session(box, { name: 'coder' });
    await stop();
    const pair = [waiter(box), waiter(box)];
    expect((await Promise.race(pair)).code).toBe(0);
    box.signalHub('SIGKILL');
    await send(box, '*', 'to all');
    await send(box, 'coder', 'wake up');
    expect((await Promise.all(pair)).filter(({ code }) => code === 2)).toMatchObject([
      { stderr: expect.stringMatching(/m2.*\n> wake up/) },
    ]);

    const last = [waiter(box), waiter(box)];
    await Promise.race(last);
    await agent.close();
    expect(await Promise.all(last)).toMatchObject([{ code: 0 }, { code: 0 }]);
  });

  test('an unattended session has no waiter', async () => {
    const box = sandbox();
    expect(await waiter(box, { CLAUDE_CODE_SESSION_ATTENDED: '0' })).toEqual({ code: 0, stdout: '', stderr: '' });
    expect(box.hubPid()).toBeUndefined();
  });

  test('the stand-alone Stop hook blocks once, with the count and the last three', async () => {
    const box = sandbox();
    const hook = (args, input = '{}') => box.ok(['hook', 'stop', ...args], { input });
    for (const body of ['one', 'two', 'three', 'four']) await send(box, 'coder', body);
    expect(await hook([]), 'no name').toBe('');
    expect(await hook(['not a name']), 'a bad name').toBe('');
    expect(await hook(['coder'], '{"stop_hook_active":true}'), 'already continued').toBe('');
    const { decision, reason } = JSON.parse(await hook(['coder']));
    expect(decision).toBe('block');
    expect(reason.match(/4 unread|> \w+/g)).toEqual(['4 unread', '> two', '> three', '> four']);
    expect(await hook(['coder'])).toBe('');
  });
});

describe('collisions', () => {
  test('a claim is told once, to others only, with who and why, in every worktree', async () => {
    const box = sandbox();
    const git = gitIn(box);
    git('init', '-b', 'main');
    git('commit', '--allow-empty', '-m', 'first');
    git('worktree', 'add', '../feature');
    const [lead, coder] = [await session(box, { name: 'lead' }), await session(box, { id: 's2', name: 'coder' })];
    const far = await session(box, { id: 's3', name: 'far', cwd: box.path('../feature') });
    expect(await far.settle()).toMatch(/far: working, shop@feature/);
    await lead.agent.text('oracle_claim', { paths: 'src/**/*.{ts,js}, app/[id].tsx', note: 'renaming things' });
    const read = (name) => readCall(box.path(name), 'text');
    expect(await coder.injected(read('src/a.ts'))).toBe(
      'Agent Oracle: src/a.ts is claimed (as src/**/*.{ts,js}) by peer agent lead, whose note is "renaming things".',
    );
    expect(await coder.injected(read('src/a.ts')), 'told already').toBe('');
    expect(await coder.injected(read('README.md')), 'not claimed').toBe('');
    expect(await lead.injected(read('src/a.ts')), 'its own claim').toBe('');
    expect(await far.injected(read('../feature/app/[id].tsx'))).toContain('is claimed in another worktree');
    expect(await coder.agent.text('oracle_claim', { paths: ['src'] })).toMatch(/overlap:\nsrc\/\*\*.*: lead/);
    await lead.agent.text('oracle_claim', { release: true });
    expect(await box.ok(['claim'])).toBe('src: coder\n');
    await lead.agent.text('oracle_claim', { paths: 'src/**/*.{ts,js}', note: 'renaming things' });
    expect(await coder.injected(read('src/a.ts'))).toContain('is claimed');
  });

  test('a recent change is told, also to a client with no hooks, and a setting asks first', async () => {
    const box = sandbox();
    const edit = editCall(box.write('a.ts', 'old'), 'old', 'old', 'new');
    const [lead, coder] = [await session(box, { name: 'lead' }), await session(box, { id: 's2', name: 'coder' })];
    const before = () => coder.hooks.fire('PreToolUse', { tool: 'Edit', input: edit.input });
    await lead.injected(edit);
    await lead.settle();
    expect(await coder.injected(readCall(box.path('a.ts'), 'new'))).toMatch(
      /a\.ts was changed by peer agent lead \d+s ago/,
    );
    expect(await before()).toBeUndefined();
    await box.ok(['config', 'set', 'askBeforeCollisions', 'true']);
    expect(await before()).toMatchObject({ permissionDecision: 'ask' });

    const plain = await box.agent();
    await plain.text('oracle_msg_agents');
    expect((await plain.call('read', { path: 'a.ts' })).content[1].text).toContain('changed by peer agent lead');
  });

  test('an agent that returns is told once that its claims lapsed', async () => {
    const box = sandbox();
    const first = await session(box);
    await first.agent.text('oracle_claim', { paths: ['a.ts'] });
    await first.agent.close();
    const hooks = hooksOf(await box.agent({ env: { ORACLE_PLUGIN: '1' } }));
    await eventually(async () =>
      expect((await hooks.builtIn(BASH)).injected).toContain('lapsed or were released by the user: a.ts'),
    );
    expect((await hooks.builtIn(BASH)).injected).toBe('');
  });
});
