import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.mjs';
import { team } from '../support/taskProject.mjs';

test.each([
  [['task', 'get', 't9'], 'not_found'],
  [['task', 'get'], 'usage'],
  [['msg', 'inbox', '-a', 'b', '--limit', '900'], 'invalid_argument'],
])('with --json, oracle %j prints its refusal as data', async (args, code) => {
  const ran = await sandbox().oracle([...args, '--json']);
  expect(ran.code).toBe(1);
  expect(JSON.parse(ran.stdout)).toMatchObject({ error: { code, message: expect.any(String) } });
});

test('a notice names a tool to a model, and a command to a terminal', async () => {
  const box = sandbox();
  await box.ok(['task', 'create', '--title', 'Pay', '--created-by', 'lead', '--assignee', 'coder']);
  const inbox = ['msg', 'inbox', '-a', 'coder'];
  expect(await box.json(inbox)).toMatchObject([{ code: 'assigned', actions: [{ kind: 'showTask', target: 't1' }] }]);
  expect(await box.ok(inbox)).toMatch(/\nDetails: oracle task get t1\n$/);
  const agent = await box.agent();
  expect(await agent.text('oracle_msg_inbox', { agent: 'coder' })).toMatch(/\nDetails: oracle_task_get \{"id":"t1"\}$/);
});

test("a check's output is evidence, whole, and gives no action though it names our commands", async () => {
  const box = sandbox();
  const { approved, task } = await team(box);
  const line = 'oracle connect timed out after 5 s';
  const fails = `if (process.cwd().includes('t1-')) return; console.log('${line}'); process.exit(1);`;
  const { id, agent } = await approved('Pay', { 'src/pay.js': fails });
  const { error } = JSON.parse((await task('merge', id, '--json')).stdout);
  expect(error).toMatchObject({ code: 'sent_back', evidence: expect.stringContaining(line) });
  expect(error.actions).toBeUndefined();
  const mail = await box.json(['msg', 'inbox', '-a', agent]);
  expect(mail.at(-1)).toMatchObject({ code: 'sent_back', evidence: error.evidence });
});

test("a step's findings carry what can be done next", async () => {
  const box = sandbox();
  const { started, submit } = await team(box);
  const { id } = await started('Pay', { 'src/pay.js': '' });
  await submit(id);
  const { actions } = await box.json(['task', 'close', id, '-a', 'lead']);
  expect(actions).toEqual([{ kind: 'mergeTask', target: id }]);
});
