import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hooksOf } from '../support/clientTools.mjs';
import { gitIn, npmProject } from '../support/npmProject.mjs';
import { roomHost, twoMembers } from '../support/roomHost.mjs';
import { eventually, expectFailure, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';
import { connectedClaude, ours } from './support/claude.mjs';

const jsonLines = (text) => text.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? [];

describe('tasks', () => {
  test('two members play one from creation to approval, the assignee through MCP tools alone', async () => {
    const { host, lead, coder } = await twoMembers(sandbox);
    const { runs } = npmProject(coder);
    const snapshots = () => gitIn(coder)('for-each-ref', 'refs/oracle').split('\n').filter(Boolean);
    const agent = await coder.agent();
    const waiting = agent.text('oracle_msg_inbox', { wait: true, timeoutSeconds: 60 });
    const draft = ['--title', 'Add sums', '--assignee', 'coder', '--checklist', 'Write it', '--check', 'npm test'];
    expect(await lead.team('task', 'create', ...draft)).toMatchObject({
      id: 'shop:t1',
      createdBy: 'lead',
      assignee: 'coder',
    });
    expect(await waiting).toMatch(
      /^\[shop:m1\] peer agent lead@shop to coder@shop[^]*\nDetails: oracle_task_get \{"id":"shop:t1"\}/,
    );

    const id = 'shop:t1';
    expect(await agent.text('oracle_task_list')).toBe(
      'shop:t1 pending "Add sums" (from lead@shop, for coder@shop, 0/2 ticked)',
    );
    await agent.text('oracle_task_update', { id, status: 'in_progress' });
    await expectRefusal(agent.call('oracle_task_submit', { id, summary: 'Early' }), /unticked items/);
    coder.write('src/sum.js', 'broken');
    await expectRefusal(agent.call('oracle_task_checklist', { id, index: 1 }), /its check failed/);
    coder.write('src/sum.js', 'mended');
    coder.write('a:b.txt', 'On Windows this would be on another drive.');
    for (const index of [0, 1]) await agent.text('oracle_task_checklist', { id, index });
    await agent.text('oracle_task_submit', { id, summary: 'Done' });
    expect(runs()).toBe(2);
    await expectRefusal(agent.call('oracle_task_close', { id, approved: true }), /Only its creator \(lead@shop\)/);

    const submitted = await lead.team('task', 'get', 't1');
    expect(submitted).toMatchObject({ status: 'review', changedFiles: ['src/sum.js'] });
    expect(submitted.checklist[1].verification.exitCode).toBe(0);
    expect(JSON.stringify(submitted)).not.toContain(coder.root);
    expect(submitted).toMatchObject({ branch: 'main', commit: expect.stringMatching(/^\w{40}$/) });
    expect(await lead.ok(['task', 'diff', id])).toMatch(/no diff.*on the machine of coder@shop.*from main at \w{40}/);
    expect(await coder.ok(['task', 'diff', id])).toContain('modified src/sum.js');
    await lead.team('task', 'close', id, '--reject', '--note', 'Again');
    await agent.text('oracle_task_submit', { id, summary: 'Done again' });
    await lead.team('task', 'close', id);
    expect(await agent.text('oracle_task_get', { id })).toMatch(/^shop:t1 done/);
    const events = jsonLines(await host.box.ok(['daemon', 'events', '--after', '2', '--json']));
    expect(events.map(({ type }) => type.replace('swarm.task.', '')).join(' ')).toBe(
      'created updated updated updated updated submitted rejected submitted closed',
    );

    const prune = ['task', 'prune', '--before', '0s'];
    expect(await coder.json(prune)).toMatchObject({ snapshots: 0 });
    await host.box.ok(['daemon', 'prune', '--project', 'shop', '--before', '0s']);
    await coder.team('status');
    expect(await coder.json([...prune, '--dry-run'])).toMatchObject({ snapshots: 2 });
    expect(snapshots()).toHaveLength(2);
    await coder.ok(prune);
    expect(snapshots()).toEqual([]);
  });

  test('two members take each of ten at once, and everyone agrees on the winners', async () => {
    const { host, lead, coder } = await twoMembers(sandbox);
    const agents = { lead: await lead.agent({ env: STRUCTURED }), coder: await coder.agent({ env: STRUCTURED }) };
    const third = await host.member('third');
    const creator = await third.agent({ env: STRUCTURED });
    const winners = [];
    for (let round = 0; round < 10; round++) {
      const { id } = (await creator.data('oracle_task_create', { title: 'Race', assignee: '@shop' })).task;
      const names = round % 2 ? ['lead', 'coder'] : ['coder', 'lead'];
      const takes = await Promise.all(
        names.map((name) => agents[name].call('oracle_task_update', { id, status: 'in_progress' })),
      );
      expect(takes.map(({ isError }) => !isError).sort()).toEqual([false, true]);
      winners.push(names[takes.findIndex(({ isError }) => !isError)]);
    }
    const late = await host.member('late');
    const lists = await Promise.all([lead, coder, third, late].map((member) => member.team('task', 'list')));
    const shared = lists.map((tasks) =>
      tasks.map(({ roomFolder, ...task }) => (expect(roomFolder).toBeTruthy(), task)),
    );
    expect(shared[0].map(({ assignee }) => assignee)).toEqual(winners);
    for (const list of shared) expect(list).toEqual(shared[0]);
  });

  test("a check runs only under the assignee's own allowlist", async () => {
    const { lead, coder } = await twoMembers(sandbox);
    await lead.ok(['config', 'set', 'allowedCommands', 'touch']);
    await lead.team('task', 'create', '--title', 'Run this', '--assignee', 'coder', '--check', 'touch ran');
    await expectFailure(lead.oracle(['team', 'task', 'check', 't1', '0', '--json']), 'not_permitted');
    await expectFailure(coder.oracle(['team', 'task', 'check', 't1', '0', '--json']), 'not_allowed');
    await expectRefusal((await coder.agent()).call('oracle_task_checklist', { id: 'shop:t1', index: 0 }), /allowlist/);
    expect(existsSync(coder.path('ran'))).toBe(false);
    expect(existsSync(lead.path('ran'))).toBe(false);
    await coder.ok(['config', 'set', 'allowedCommands', 'touch']);
    await coder.ok(['team', 'task', 'check', 't1', '0'], { cwd: coder.home });
    expect(existsSync(coder.path('ran'))).toBe(true);
  });

  test('its creator edits one, by command or by tool, and nobody else does', async () => {
    const { lead, coder } = await twoMembers(sandbox);
    await lead.team('task', 'create', '--title', 'Pay', '--assignee', 'coder');
    await lead.ok(['task', 'update', 'shop:t1', '--title', 'Pay by card', '--description', 'Visa']);
    expect(await coder.team('task', 'get', 't1')).toMatchObject({ title: 'Pay by card', description: 'Visa' });
    await expectFailure(coder.oracle(['team', 'task', 'update', 't1', '--title', 'Rest', '--json']), 'not_permitted');
    await (await lead.agent()).text('oracle_task_update', { id: 'shop:t1', description: 'Any card' });
    expect(await coder.team('task', 'get', 't1')).toMatchObject({ title: 'Pay by card', description: 'Any card' });
    await coder.team('task', 'update', 't1', '--status', 'blocked', '--note', 'Which bank?');
    expect(await lead.team('inbox')).toMatchObject([
      { subject: 'Task shop:t1 is blocked: Pay by card', body: expect.stringContaining('Which bank?') },
    ]);
  });

  test('members vote on one', async () => {
    const { lead, coder } = await twoMembers(sandbox);
    const [a, b] = [await lead.agent(), await coder.agent()];
    await a.text('oracle_task_create', { title: 'Choose', assignee: 'coder@shop' });
    expect(await b.text('oracle_task_propose', { taskId: 'shop:t1', proposedAction: 'Use SQL' })).toMatch(
      /^shop:p1 pending/,
    );
    await a.text('oracle_task_vote', { proposalId: 'shop:p1', decision: 'approve' });
    expect(await b.text('oracle_task_vote', { proposalId: 'shop:p1', decision: 'approve' })).toMatch(
      /^shop:p1 approved/,
    );
  });
});

describe('mail', () => {
  test('the team commands send, thread, acknowledge, list and watch', async () => {
    const { host, lead } = await twoMembers(sandbox);
    const dotted = await host.member('Build.Bot', { url: `http://127.0.0.1:${host.port}` });
    const watch = lead.oracle(['team', 'watch', '--after', '3', '--json']);
    const body = `\u0000é${'x'.repeat(99_998)}`;
    await lead.ok(['team', 'send', '-t', 'build.bot', '-b', '-', '-s', 's'.repeat(300)], { input: body });
    await expectFailure(
      lead.oracle(['team', 'send', '-t', 'coder', '-b', '-', '--json'], { input: `${body}x` }),
      'invalid_argument',
      /at most 100000/,
    );
    expect(await dotted.team('inbox', '--limit', '500')).toMatchObject([
      { id: 'shop:m1', from: 'lead', to: 'build.bot', body },
    ]);
    await dotted.team('send', '-t', '*', '-b', 'Seen', '--reply-to', 'shop:m1');
    expect(await dotted.team('ack', 'shop:m1')).toEqual({ acked: ['shop:m1'] });
    expect(await dotted.team('inbox')).toEqual([]);
    expect(await dotted.team('inbox', '--all')).toMatchObject([{ readBy: ['build.bot'] }]);
    expect(await lead.team('inbox')).toMatchObject([{ from: 'build.bot', to: '*', replyTo: 'shop:m1' }]);
    await expectFailure(
      lead.oracle(['team', 'send', '-t', 'coder', '-b', 'x', '--reply-to', 'm9', '--json']),
      'not_found',
    );

    await host.issue('absent');
    expect((await lead.team('agents')).map(({ name, role, status }) => `${name} ${role} ${status}`)).toEqual([
      'absent worker offline',
      'build.bot worker online',
      'coder worker online',
      'lead worker online',
    ]);
    await eventually(() =>
      expect(jsonLines(watch.output()).map(({ id, type, agent }) => `${id} ${type} ${agent}`)).toEqual([
        '3 swarm.connected lead',
        '4 swarm.message.created lead',
        '5 swarm.message.created build.bot',
        '6 swarm.message.acknowledged build.bot',
        '8 swarm.token.created postmaster',
      ]),
    );
    // Nothing of presence is among them, and the seventh is the reply that all rejected.
    expect((await host.box.json(['daemon', 'status'])).rooms).toMatchObject([{ id: 'shop', records: 8 }]);
    const status = await lead.team('status');
    expect(status).toMatchObject({ projectId: 'shop', agentName: 'lead', state: 'online', unread: 1 });
    expect(JSON.stringify(status)).not.toContain(lead.token);

    await lead.team('disconnect');
    expect(readdirSync(join(lead.state, 'rooms', 'lead@shop'))).toEqual([]);
    await expectFailure(lead.oracle(['team', 'inbox', '--json']), 'no_room');
    await expectFailure(watch, /not connected to a room/);
  });

  test('it is plain where a message goes, and local mail never goes to the room', async () => {
    const { host, lead, coder } = await twoMembers(sandbox);
    const agent = await lead.agent();
    expect(await agent.text('oracle_msg_register', { name: 'lead' })).toMatch(
      /coder@shop: .*\n[^]*In room shop this machine is lead@shop/,
    );
    const send = (to, more) => agent.call('oracle_msg_send', { to, body: 'secret', ...more });
    expect((await send('coder')).text).toMatch(/^Sent m1 to coder, on this machine only\..*write to coder@shop/);
    await send('*');
    await agent.text('oracle_task_create', { title: 'secret', assignee: 'coder' });
    await coder.team('send', '-t', 'lead', '-b', 'Hello');
    await expectRefusal(send('coder', { replyTo: 'shop:m1' }), /to must be in room shop too/);
    await expectRefusal(send('*', { replyTo: 'shop:m1' }), /to must be in room shop too/);
    await expectRefusal(send('coder@shop', { replyTo: 'm1' }), /replyTo must be in room shop too/);
    await expectRefusal(send('coder@shop', { from: 'coder@shop' }), /no token for coder@shop/);
    await expectRefusal(send('human@shop'), /a room has no human/);
    await expectRefusal(send('coder@other'), /not connected to a room "other"/);
    await expectRefusal(agent.call('oracle_task_update', { id: 't1', assignee: 'coder@shop' }), /id must be in room/);
    await expectRefusal(
      agent.call('oracle_task_create', { title: 'secret', dependsOn: ['shop:t1'] }),
      /assignee must be in room/,
    );
    await expectRefusal(
      (await lead.agent({ cwd: lead.home })).call('oracle_msg_send', { to: 'coder@shop', body: 'secret' }),
      /This project is not/,
    );
    const stored = join(host.box.state, 'host', 'jetstream');
    const blocks = readdirSync(stored, { recursive: true }).filter((name) => name.endsWith('.blk'));
    const log = blocks.map((name) => readFileSync(join(stored, name), 'latin1')).join();
    expect(log).toContain('Hello');
    expect(log).not.toContain('secret');
    expect(log).not.toContain(lead.root);

    expect((await send('coder@shop', { replyTo: 'shop:m1' })).text).toBe(
      'Sent shop:m2 to coder@shop, in room shop as lead@shop.',
    );
    await lead.ok(['msg', 'send', '-f', 'script', '-t', 'lead', '-b', 'Hello from here']);
    expect((await agent.text('oracle_msg_inbox')).match(/^\[\S+\]/gm)).toEqual(['[shop:m1]', '[m4]']);
    expect((await agent.text('oracle_msg_search', { query: 'hello' })).match(/^\[\S+\]/gm)).toEqual([
      '[m4]',
      '[shop:m1]',
    ]);
    expect((await agent.text('oracle_msg_thread', { id: 'shop:m2' })).match(/^\[\S+\]/gm)).toEqual([
      '[shop:m1]',
      '[shop:m2]',
    ]);
    expect(await agent.text('oracle_msg_ack', { ids: ['shop:m1', 'm4'] })).toBe('Acknowledged m4, shop:m1.');
    expect(await coder.ok(['msg', 'status', 'shop:m1'])).toMatch(/lead@shop: delivered .*, acknowledged/);
  });

  test('it comes with a tool result once, is in the brief, and reaches a watch and the Stop hook', async () => {
    const { lead, coder } = await twoMembers(sandbox);
    const agent = await coder.agent({ env: { ORACLE_PLUGIN: '1', ORACLE_AGENT_NAME: 'coder' } });
    const hooks = hooksOf(agent);
    await hooks.fire('UserPromptSubmit');
    const watch = coder.oracle(['msg', 'watch', '-a', 'coder', '--json']);
    await eventually(() => expect(watch.output()).toContain('Watching'));
    await lead.team('task', 'create', '--title', 'Pay', '--assignee', 'coder');
    const injected = async () =>
      (await hooks.builtIn({ tool: 'Bash', input: { command: 'true' }, response: {} })).injected;
    await eventually(async () => expect(await injected()).toContain('[shop:m1] peer agent lead@shop'));
    expect(await injected()).toBe('');
    expect((await hooks.fire('SessionStart', { source: 'compact' })).additionalContext).toMatch(
      /you are coder and coder@shop\.\nshop:t1 "Pay": yours/,
    );
    await agent.close();
    await lead.team('send', '-t', 'coder', '-b', 'Stay');
    expect(JSON.parse(await coder.ok(['hook', 'stop', 'coder'], { input: '{}' })).reason).toMatch(/2 unread[^]*> Stay/);
    expect(await coder.ok(['hook', 'stop', 'coder'], { input: '{}' })).toBe('');
    await eventually(() => expect(jsonLines(watch.output()).map(({ id }) => id)).toEqual(['shop:m1', 'shop:m2']));
  });

  test('it wakes an idle session of real Claude Code, which answers', async () => {
    const host = await roomHost(sandbox);
    const { box, play } = await connectedClaude();
    const [lead] = [await host.member('lead'), await host.member('coder', { into: box })];
    const { got } = await play(
      [
        { tool: 'Bash', input: { command: 'true' } },
        { label: 'woken', idle: () => lead.team('send', '-t', 'coder', '-b', 'Are you there?') },
        ours('oracle_msg_send', { to: 'lead@shop', body: 'Yes.', replyTo: 'shop:m1' }),
      ],
      { env: { ORACLE_WAKE: '1' } },
    );
    expect(JSON.stringify(got.woken)).toContain('peer agent lead@shop');
    expect(await lead.team('inbox')).toMatchObject([{ from: 'coder', body: 'Yes.' }]);
  });
});
