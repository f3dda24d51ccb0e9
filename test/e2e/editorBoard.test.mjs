import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, inject, test, vi } from 'vitest';
import { reloadWindow, runCommand, shownPage, startEditor } from '../../scripts/codeServer.mjs';
import { ROOT, Sandbox } from '../../scripts/sandbox.mjs';
import { CHECK, taskProject, writeIn } from '../support/taskProject.mjs';
import { skipFirstRun } from './support/claudeTerminal.mjs';
import { serveQueue } from './support/queueApi.mjs';
import { reviewDiff } from './support/reviewDiff.mjs';

const MAKE = `node -e "require('fs').writeFileSync('src/made.js', '')"`;
const say = (text) => ({ say: text });
const stepsOf = (id, { write, rewrite, shell }) =>
  ({
    t1: [say('QUESTION: What is the <b>shop</b> called?'), write('src/name.js', '// Corner Shop'), say('Named.')],
    t2: [shell(MAKE), say('I may not.'), write('src/made.js', '// by hand'), say('Made.')],
    t3: [write('src/tax.js', '// 4.99'), say('Added.'), rewrite('src/tax.js', '// 5'), say('Rounded.')],
    t4: [shell('node wait.js')],
    t5: [shell(MAKE), say('Made in the terminal.')],
  })[id];

// The tests share one window and the real Claude Code, and build on each other.
describe.skipIf(!inject('codeServer'))('the board', () => {
  let box, page, project, requests;
  const card = (name) => shownPage(page).getByRole('article', { name });
  const button = (name, within = shownPage(page)) => within.getByRole('button', { name, exact: true });
  const statusItem = (words) => page.getByRole('button', { name: `Agent Oracle board: ${words}` });
  const answer = (name) => button(name, page.getByRole('dialog')).click();
  const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });
  const screenshot = (name) => page.screenshot({ path: join(ROOT, 'test-results', `${name}.png`) });

  beforeAll(async () => {
    box = new Sandbox();
    box.write('wait.js', 'setTimeout(() => {}, 100_000);');
    project = taskProject(box);
    const api = await serveQueue(box, 'claude', stepsOf);
    ({ requests } = api);
    Object.assign(box.env, api.env);
    // The editor takes its PATH from a login shell.
    const profile = `export PATH="${api.env.PATH}:$PATH"\n`;
    writeIn(box.home, { '.profile': profile, '.zshrc': profile });
    await box.ok(['config', 'set', 'defaultChecks', JSON.stringify({ [box.project]: [CHECK] })]);
    await box.ok(['config', 'set', 'workerCommands', JSON.stringify({ [box.project]: ['node wait.js'] })]);
    skipFirstRun(box);
    await box.ok(['setup-mcp', '--client', 'claude-code']);
    const editor = await startEditor(box, inject('codeServer'), {
      vsix: inject('vsix'),
      settings: {
        'window.dialogStyle': 'custom',
        'terminal.integrated.gpuAcceleration': 'off',
        'comments.openView': 'never',
        'files.associations': { '*.js': 'plaintext' },
      },
      machineSettings: { 'agentOracle.notifications': false },
    });
    page = await editor.openWindow();
    await page.setViewportSize({ width: 1400, height: 1100 });
    await statusItem('Board').click();
  });
  afterEach(({ task }) => task.result.state === 'fail' && screenshot(`failure-${task.id}`));
  afterAll(async () => {
    await box.oracle(['queue', 'stop']);
    await box.close();
  });

  test('a plan is shown before it is made, and the queue starts with the options that were chosen', async () => {
    const plan = shownPage(page).getByLabel('A plan');
    await plan.fill('- Add tax (after Nothing)');
    await shownPage(page)
      .getByText(/"Nothing"/)
      .waitFor();
    await plan.fill('- Name the shop\n- Make a file\n- Add tax');
    await shownPage(page).getByText(`Add tax checked by ${CHECK}`).waitFor();
    expect(await box.json(['task', 'list'])).toEqual([]);
    await button('Create Tasks').click();
    await shownPage(page).getByText('Created 3 tasks.').waitFor();

    await shownPage(page).getByText('How it runs').click();
    await shownPage(page).getByLabel('Agents at once').fill('many');
    await button('Start Queue').click();
    await shownPage(page)
      .getByRole('alert')
      .getByText(/must be a number/)
      .waitFor();
    await shownPage(page).getByLabel('Agents at once').fill('3');
    await button('Start Queue').click();
    await shownPage(page).getByText('Claude Code, 3 at a time.').waitFor();
    await statusItem('Queue running, 3 need you').waitFor();
    await screenshot('board');
  });

  test('a question is answered across a reload, and a request is refused, by the keyboard', async () => {
    await card('Name the shop').getByText('What is the <b>shop</b> called?').waitFor();
    await card('Name the shop').getByLabel('Your answer').fill('Corner Shop');
    await reloadWindow(page);
    await card('Name the shop').getByLabel('Your answer').focus();
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await card('Make a file').getByText(MAKE).waitFor();
    await button('Refuse', card('Make a file')).press('Enter');
    await card('Name the shop: Ready for review').getByText(`1 file, +1 -0 · passed ${CHECK} · cost`).waitFor();
    await card('Make a file: Ready for review').waitFor();
    expect(requests.t1[1].conversation).toContain('Corner Shop');
    expect(requests.t2[2].conversation).toContain('does not allow');
  });

  test('a task that comes back after comments is no longer selected, and a batch lands', async () => {
    await button('Select All').click();
    await button('Land 3 Selected').waitFor();
    await button('Review Changes', card('Add tax')).click();
    await reviewDiff(() => page).addComment('Round it.', 'tax.js', /4\.99/);
    await page.getByRole('button', { name: 'Finish Review' }).click();
    await button('Request Changes').click();
    await shownPage(page).getByText('Rounded.').first().waitFor();
    expect(requests.t3.at(-1).conversation).toContain('src/tax.js:1: Round it.');
    await page.getByRole('tab', { name: 'Board', exact: true }).click();
    await card('Add tax').getByText('Rounded.').waitFor();
    await button('Land 2 Selected').waitFor();
    await card('Add tax').getByRole('checkbox').check();
    await button('Land 3 Selected').click();
    await answer('Approve Them Unseen');
    await shownPage(page).getByRole('heading', { name: 'Landed in the last day 3' }).waitFor();
    expect([box.read('src/tax.js'), box.read('src/made.js')]).toEqual(['// 5\n', '// by hand\n']);
    expect(project.passes()).toContain(project.tip());

    await page.getByRole('tab', { name: 'Agent Oracle' }).click();
    await page
      .getByRole('treeitem', { name: /^Done|^Merged|Add tax/ })
      .first()
      .waitFor();
    expect(await page.getByRole('treeitem', { name: /is ready for review|was approved/ }).count()).toBe(0);
  });

  test('a running card says what its agent does, and Take Over has it in a terminal', async () => {
    await box.ok(['task', 'create', '--title', 'Wait']);
    const row = shownPage(page).getByRole('listitem', { name: 't4 Wait' });
    await row.getByText('node wait.js').waitFor();
    await page.getByRole('treeitem', { name: /^[\w-]+, node wait\.js/ }).waitFor();
    await button('Take Over', row).click();
    await page.locator('.terminal-wrapper').filter({ visible: true }).waitFor();
    const task = await box.json(['task', 'get', 't4']);
    expect([task.status, task.job, existsSync(task.worktree)]).toEqual(['in_progress', undefined, true]);

    await runCommand(page, 'Agent Oracle: Stop Queue');
    await soon(async () => expect((await box.json(['status'])).queue).toBeNull());
    await shownPage(page).getByText('How it runs').click();
    expect(await shownPage(page).getByLabel('Agents at once').inputValue()).toBe('3');
  });

  test("Start opens the client's own terminal UI, and what it asks there is on the board", async () => {
    await box.ok(['task', 'create', '--title', 'By hand']);
    const task = page.getByRole('treeitem', { name: /^By hand/ });
    // A row that is redrawn loses the pointer, and with it its buttons.
    await soon(async () => {
      await task.hover({ timeout: 3000 });
      await task.getByRole('button', { name: /^Start/ }).click({ timeout: 3000 });
    });
    await answer('Start');
    const shows = (text) => page.locator('.terminal-wrapper.active .xterm-rows').getByText(text).first().waitFor();
    await shows('Do you want to proceed?');
    await card('By hand').getByText(`asks to run ${MAKE}`).waitFor();
    await screenshot('started-by-hand');
    await page.locator('.terminal-wrapper.active .xterm-helper-textarea').press('Enter');
    await shows('Made in the terminal.');
    expect(existsSync(join((await box.json(['task', 'get', 't5'])).worktree, 'src/made.js'))).toBe(true);
  });
});
