// `npm run screenshots`: draws the icon, and photographs the packaged extension in real VS Code with real agents' traffic.
// The README's pictures go to media/, and every view and page, empty and busy, in each theme, to test-results/.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import '../esbuild.mjs';
import { provideCodeServer } from '../test/e2e/support/provideTools.mjs';
import { hooksOf, readCall } from '../test/support/clientTools.mjs';
import { npmProject } from '../test/support/npmProject.mjs';
import { writeIn } from '../test/support/taskProject.mjs';
import { photographBoard } from './boardScenes.mjs';
import { runCommand, startEditor } from './codeServer.mjs';
import { photographEmptyPages, photographFullPages, photographPages } from './pageScenes.mjs';
import { photographer, pictureOf } from './photographer.mjs';
import { ROOT, Sandbox } from './sandbox.mjs';
import { photographFullTask, photographReview, photographTaskForm } from './taskScenes.mjs';
import { packageExtension } from './vsix.mjs';

const tools = provideCodeServer('code-server');
const vsix = await packageExtension();
const box = new Sandbox();

async function drawIcon() {
  const browser = await chromium.launch({
    executablePath: tools.chromium,
    env: box.env,
    args: ['--disable-background-networking'],
  });
  const page = await browser.newPage({ viewport: { width: 256, height: 256 } });
  const svg = readFileSync(join(ROOT, 'media', 'oracle.svg'), 'utf8').replace(
    'width="24" height="24"',
    'width="184" height="184"',
  );
  await page.setContent(
    `<body style="margin:0"><div style="padding:36px;height:184px;border-radius:48px;background:#3b2f8f;color:#fff">${svg}</div>`,
  );
  await page.screenshot({ path: join(ROOT, 'media', 'icon.png'), omitBackground: true });
  await browser.close();
}

async function stageWork() {
  const session = async (name, role) => {
    const agent = await box.agent({ name: 'claude-code', env: { ORACLE_PLUGIN: '1', ORACLE_AGENT_NAME: name } });
    const hooks = hooksOf(agent, { session: name });
    await hooks.fire('UserPromptSubmit');
    await hooks.ours('oracle_msg_register', { name, role });
    return { hooks, call: agent.text };
  };
  const [lead, coder, tester] = [
    await session('lead', 'plans'),
    await session('coder', 'builds'),
    await session('tester', 'tests'),
  ];
  for (const name of ['src/cart.ts', 'src/checkout.ts', 'src/prices.ts']) {
    for (let times = 0; times < 2; times++) await coder.hooks.builtIn(readCall(box.path(name), box.read(name)));
  }
  await box.asPerson([
    'task',
    'create',
    '--title',
    'Round totals per line',
    '--description',
    'The cart adds first and rounds last, so it can be a cent off the invoice.',
    '--assignee',
    'coder',
    '--checklist',
    'Update the docs',
    '--check',
    'npm test',
  ]);
  const { worktree } = JSON.parse(await box.asPerson(['task', 'start', 't1', '--no-launch', '--json']));
  writeIn(worktree, {
    'src/cart.ts': box.read('src/cart.ts').replace(/\n/, '\n// Totals are rounded per line, as on the invoice.\n'),
    'src/rounding.ts': 'export const toCents = (amount: number) => Math.round(amount * 100) / 100;\n',
  });
  for (const index of [0, 1]) await coder.call('oracle_task_checklist', { id: 't1', index });
  await coder.call('oracle_task_submit', {
    id: 't1',
    summary: 'Each line is now rounded before it is added, as the invoice does.',
  });
  await lead.call('oracle_task_create', {
    title: 'Add coupon codes',
    assignee: 'coder',
    checklist: ['Parse the code', 'Apply it'],
  });
  await lead.call('oracle_task_create', { title: 'Test coupons', assignee: 'tester', dependsOn: ['t2'] });
  await coder.call('oracle_task_update', { id: 't2', status: 'in_progress' });
  await coder.call('oracle_claim', { paths: ['src/checkout.ts'], note: 'coupons' });
  await lead.hooks.fire('Stop');
  await tester.hooks.fire('PermissionRequest');
  return { lead, coder, tester };
}

try {
  await drawIcon();
  await photographBoard(tools, vsix);
  for (const [name, source] of Object.entries({
    cart: 'bus/agents/registry',
    checkout: 'bus/tasks/taskRules',
    prices: 'cache/files/read',
  })) {
    box.write(`src/${name}.ts`, `// @ts-nocheck\n${readFileSync(join(ROOT, 'src', 'core', `${source}.ts`))}`);
  }
  npmProject(box);
  const editor = await startEditor(box, tools, {
    vsix,
    settings: { 'breadcrumbs.enabled': false },
    machineSettings: { 'agentOracle.notifications': false },
  });
  const page = await editor.openWindow();
  await page.getByRole('tab', { name: 'Agent Oracle' }).click();
  await page.getByRole('button', { name: 'Create Task' }).last().waitFor();
  const photograph = await photographer(page);
  const row = (name) => page.getByRole('treeitem', { name }).filter({ visible: true }).first();
  page.setDefaultTimeout(40_000);
  await photograph('empty');
  await photographTaskForm({ page, photograph });
  await photographEmptyPages({ page, photograph });
  const agents = await stageWork();
  await row(/^tester, waiting/).waitFor();
  await row(/^Test coupons/).waitFor();
  await photographReview({ page, photograph });
  await photographPages({ box, page, photograph, agents });
  box.write('src/cart.ts', box.read('src/cart.ts').replace(/\n/, '\n// A line of your own.\n'));
  await row(/^cart.ts, changed · \d/).click();
  await sleep(1000);
  await runCommand(page, 'Agent Oracle: Show What the Agent Has Seen');
  await photograph('seen');
  await photographFullPages({ box, page, photograph });
  await photographFullTask({ box, page, photograph });
  for (const name of ['board-dark', 'review-dark', 'conversation-dark', 'cost-light'])
    copyFileSync(pictureOf(name), join(ROOT, 'media', `${name}.png`));
} finally {
  await box.close();
}
