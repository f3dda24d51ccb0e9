import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectToHub } from '../support/hubSocket.mjs';
import { sandbox } from '../support/sandbox.mjs';
import { team, writeIn } from '../support/taskProject.mjs';

const DAY_MS = 86_400_000;

test('prune deletes every snapshot of a merged task but the one that another shares, and finishes what git refused', async () => {
  const box = sandbox();
  const { git, lead, task, started, submit, approve, approved, get } = await team(box);
  const snapshots = () => git('for-each-ref', '--format=%(objectname)', 'refs/oracle').split('\n').filter(Boolean);
  const first = await started('Add tax', { 'src/tax.js': '// draft\n' });
  for (const text of ['// second draft\n', '// final\n']) {
    await submit(first.id);
    await lead.text('oracle_task_close', { id: first.id, approved: false });
    writeIn(first.worktree, { 'src/tax.js': text });
  }
  await submit(first.id);
  await approve(first.id);
  const second = await approved('Add cart', { 'src/cart.js': '// cart\n' }, { checks: [] });
  await lead.text('oracle_task_update', { id: second.id, status: 'cancelled' });
  expect((await task('merge', first.id)).code).toBe(0);
  expect(snapshots()).toHaveLength(5);

  const prune = ['task', 'prune', '--before', '0s'];
  expect(await box.ok([...prune, '--dry-run'])).toMatch(
    /^Would delete 1 task from before \S+, and 3 snapshots: t1\.\nWould keep t2, since its worktree is still there: /,
  );
  const lock = box.write('.git/packed-refs.lock', '');
  expect(await box.json(prune)).toMatchObject({
    pruned: ['t1'],
    snapshots: 0,
    warnings: [expect.stringMatching(/next prune/)],
  });
  fs.rmSync(lock);
  box.signalHub('SIGKILL');
  expect(await box.json(prune)).toMatchObject({ pruned: [], snapshots: 3, warnings: [] });
  const { base, tree } = (await get(second.id)).submission.change;
  expect(snapshots()).toEqual([base, tree].sort());

  expect(await box.ok([...prune, '--force'])).toContain('Deleted t2, though its worktree is still there');
  expect(snapshots()).toEqual([]);
  expect(fs.readFileSync(join(second.worktree, 'src/cart.js'), 'utf8')).toBe('// cart\n');
});

test('the hub clears away what has expired or lost its worktree, and hub status accounts for every byte', async () => {
  const box = sandbox();
  const gone = join(box.root, 'gone');
  for (const cwd of [box.project, gone]) {
    writeIn(cwd, { 'a.ts': 'export const a = 1;\n', 'package.json': '{}' });
    await box.ok(['warm'], { cwd });
  }
  fs.rmSync(gone, { recursive: true });
  const ages = {
    'caches/runs/removed/outputs/1.log': 2,
    'caches/runs/removed/results.json': 2,
    'caches/runs/used/outputs/1.log': 2,
    'caches/runs/used/outputs/2.log': 0.5,
    'caches/working/old.json': 31,
    'caches/working/recent.json': 29,
    '.oracle-0123456789ab.tmp': 1,
    '.oracle-ba9876543210.tmp': 0,
  };
  writeIn(box.state, Object.fromEntries(Object.keys(ages).map((name) => [name, '[]'])));
  for (const [name, days] of Object.entries({ ...ages, 'caches/runs/removed/outputs': 2, 'caches/runs/removed': 2 })) {
    const time = new Date(Date.now() - days * DAY_MS);
    fs.utimesSync(join(box.state, name), time, time);
  }

  writeIn(box.state, { 'host/nats.log': 'A refused token.\n'.repeat(100_000) });

  await (await connectToHub(box)).call('upkeep');
  const sizeOf = (name) => fs.statSync(join(box.state, name)).size;
  expect(['host/nats.log', 'host/nats.log.old'].map(sizeOf)).toEqual([0, 1_700_000]);
  expect(Object.keys(ages).filter((name) => fs.existsSync(join(box.state, name)))).toEqual([
    'caches/runs/used/outputs/2.log',
    'caches/working/recent.json',
    '.oracle-ba9876543210.tmp',
  ]);
  expect(fs.readdirSync(join(box.state, 'caches/runs'))).toEqual(['used']);
  expect(fs.readdirSync(join(box.state, 'caches')).sort()).toEqual([
    'runs',
    expect.stringMatching(/^shop-/),
    'working',
  ]);

  await box.ok(['msg', 'send', '-f', 'ann', '-t', 'bob', '-b', 'Hello']);
  expect(await box.ok(['hub', 'status'])).toMatch(/Bus: 1 message, 0 tasks, 0 agents, .*\nOn disk: .*\n {2}bus /);
  await box.ok(['hub', 'stop']);
  const { stored } = await box.json(['hub', 'status']);
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
  const files = fs.readdirSync(box.state, { recursive: true }).map((name) => fs.statSync(join(box.state, name)));
  expect(sum(stored.map(({ bytes }) => bytes))).toBe(sum(files.map((file) => (file.isFile() ? file.size : 0))));
  expect(stored.find(({ kind }) => kind === 'runs')).toMatchObject({ files: 1, bytes: 2 });
});

test('oracle_task_list gives the latest 100 and the way to the rest, and an export has them all', async () => {
  const box = sandbox();
  const agent = await box.agent();
  await agent.text('oracle_msg_register', { name: 'lead' });
  const hub = await connectToHub(box);
  for (let index = 0; index < 205; index++) await hub.call('createTask', { title: 'Work' });
  expect(await agent.text('oracle_task_list')).toMatch(
    /^105 tasks updated earlier not shown\. For those, pass skip: 100\.\nt106 /,
  );
  const program = await box.agent({ env: { SCMCP_STRUCTURED_CONTENT: '1' } });
  expect((await program.data('oracle_task_list')).tasks, 'for a program that asks for no page').toHaveLength(205);
  expect((await program.data('oracle_task_list', { skip: 0 })).tasks).toHaveLength(100);
  expect((await agent.text('oracle_task_list', { skip: 200 })).match(/^\S+/gm)).toEqual(['t1', 't2', 't3', 't4', 't5']);
  expect((await box.ok(['export'])).match(/"type":"task"/g)).toHaveLength(205);
});
