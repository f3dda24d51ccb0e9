import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sandbox } from './sandbox.mjs';

const CHECK = 'node --test';
const SHOP = {
  'price.js': 'exports.price = (item) => item.cents;\n',
  'price.test.js': "require('node:assert').equal(require('./price').price({ cents: 5 }), 5);\n",
};
const TAX = {
  'tax.js': "exports.tax = (item) => require('./price').price(item) / 5;\n",
  'tax.test.js': "require('node:assert').equal(require('./tax').tax({ cents: 5 }), 1);\n",
};
const renamed = (files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [name, text.replace(/\.price\b(?!')/, '.cost')]));

/** Takes two tasks to merged code in a throwaway repository. Scripted edits stand in for the agents. */
export async function showTaskFlow() {
  const box = new Sandbox({ ORACLE_AGENT_NAME: 'lead' });
  const writeIn = (folder, files) =>
    Object.entries(files).forEach(([name, text]) => writeFileSync(join(folder, name), text));

  async function show(args, maxLines = 3) {
    const { stdout, stderr } = await box.oracle(['task', ...args]);
    const lines = (stdout + stderr).replaceAll(box.root, '').trimEnd().split('\n');
    console.log(`$ oracle task ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
    for (const line of lines.slice(0, maxLines)) console.log(`  ${line}`);
  }

  async function work(id, agent, files) {
    const { worktree } = await box.json(['task', 'get', id]);
    writeIn(worktree, files);
    const session = await box.agent({ cwd: worktree, env: { ORACLE_AGENT_NAME: agent } });
    await session.text('oracle_task_checklist', { id, index: 0 });
    await session.text('oracle_task_submit', { id, summary: 'The tests pass.' });
    await session.close();
    console.log(`# ${agent} edits ${Object.keys(files).join(' and ')}, passes the check and submits.`);
  }

  try {
    writeIn(box.project, SHOP);
    writeIn(box.home, { '.gitconfig': '[user]\nname = Demo\nemail = demo@example.invalid\n' });
    for (const args of [
      ['init', '-b', 'main'],
      ['add', '.'],
      ['commit', '-m', 'Open the shop'],
    ])
      await box.run('git', args);

    console.log('\nFrom a task to merged code. Each of these two passes its check alone.\n');
    for (const [id, title, agent, files] of [
      ['t1', 'Rename price to cost', 'renamer', renamed(SHOP)],
      ['t2', 'Add tax', 'taxer', TAX],
    ]) {
      await show(['create', '--title', title, '--check', CHECK], 1);
      await show(['start', id, '--assignee', agent, '--no-launch'], 2);
      await work(id, agent, files);
      await show(['diff', id, '--stat']);
      await show(['close', id], 1);
      console.log();
    }
    await show(['merge', 't1']);
    await show(['merge', 't2'], 1);
    await work('t2', 'taxer', renamed({ 'tax.js': TAX['tax.js'] }));
    await show(['close', 't2'], 1);
    await show(['merge', 't2']);
  } finally {
    await box.close();
  }
}
