import { existsSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { reloadWindow, runCommand, shownPage, startEditor } from '../../scripts/codeServer.mjs';
import { ROOT, Sandbox } from '../../scripts/sandbox.mjs';
import { eventually } from '../support/sandbox.mjs';
import { BROKEN, CHECK, numbered, taskProject, writeIn } from '../support/taskProject.mjs';

/** The real client is started by the tests of the command. This one shows where it was started, and stays. */
const CLIENT = '#!/bin/sh\necho "$ORACLE_AGENT_NAME $PWD" > "$HOME/launched"\nexec sleep 600\n';

// The tests share one window, and build on each other.
describe.skipIf(!inject('codeServer'))('tasks in the editor', () => {
  let box, page, project, worker, started;
  const row = (name) => page.getByRole('treeitem', { name }).filter({ visible: true }).first();
  const button = (name) => shownPage(page).getByRole('button', { name, exact: true });
  const field = (label) => shownPage(page).getByLabel(label, { exact: true });
  const text = (words) => shownPage(page).getByText(words).first();
  const dialog = () => page.getByRole('dialog');
  const command = (title) => runCommand(page, `Agent Oracle: ${title}`);
  const get = (id) => box.json(['task', 'get', id]);
  const screenshot = (name) => page.screenshot({ path: join(ROOT, 'test-results', `${name}.png`) });
  const showPage = (name) => page.getByRole('tab', { name }).click();

  // A row that is redrawn loses the pointer, and with it its buttons.
  const act = (name, action) =>
    eventually(async () => {
      await row(name).hover({ timeout: 3000 });
      await row(name).getByRole('button', { name: action }).click({ timeout: 3000 });
    });
  async function submit(id, agent) {
    if ((await get(id)).hasChecks) await worker.text('oracle_task_checklist', { id, index: 0, agent });
    await worker.text('oracle_task_submit', { id, agent, summary: 'Tax is added. See `src/tax.js`. <b>Done</b>' });
  }

  beforeAll(async () => {
    box = new Sandbox();
    box.write('package.json', JSON.stringify({ scripts: { test: CHECK } }));
    box.write('old.txt', 'old\n');
    project = taskProject(box);
    // The editor takes its PATH from a login shell.
    const profile = 'export PATH="$HOME/bin:$PATH"\n';
    writeIn(box.home, { 'bin/claude': CLIENT, '.profile': profile, '.zshrc': profile });
    box.env.PATH = join(box.home, 'bin') + delimiter + box.env.PATH;
    const editor = await startEditor(box, inject('codeServer'), {
      vsix: inject('vsix'),
      settings: { 'window.dialogStyle': 'custom', 'comments.openView': 'never' },
      machineSettings: { 'agentOracle.notifications': false },
    });
    page = await editor.openWindow();
    await page.setViewportSize({ width: 1400, height: 1100 });
    worker = await box.agent();
    await page.getByRole('tab', { name: 'Agent Oracle' }).click();
    await page.getByRole('button', { name: 'Create Task' }).last().click();
    await field('Title').waitFor();
    page.setDefaultTimeout(30_000);
  });
  afterEach(({ task }) => task.result.state === 'fail' && screenshot(`failure-${task.id}`));
  afterAll(() => box.close());

  test("the form offers the project's checks, shows errors by their fields, and loses nothing to a reload", async () => {
    await field('Description').fill('Add 19% tax.\nRound half to even.');
    await field('Checks').fill('npm test | tee log');
    await field('Budget').fill('five');
    await button('Create Task').click();
    for (const error of ['This must not be empty', 'there is no shell', 'This must be a number'])
      await text(error).waitFor();
    await screenshot('task-form');

    await reloadWindow(page);
    await field('Title').fill('Add tax', { timeout: 90_000 });
    await field('Checks').fill('');
    await button('Add the check npm test').click();
    await field('Budget').fill('5');
    await button('Create Task').dblclick();
    await text('Not run yet').waitFor();
    expect(await box.json(['task', 'list'])).toMatchObject([
      {
        title: 'Add tax',
        description: 'Add 19% tax.\nRound half to even.',
        budgetUsd: 5,
        checklist: [{ command: 'npm test' }],
      },
    ]);
  });

  test('an edit and a note are stored', async () => {
    await button('Edit').click();
    await field('Checks').fill(CHECK);
    await button('Save').click();
    await field('Note').fill('Mind the cents.');
    await button('Add Note').click();
    await shownPage(page).getByRole('article', { name: 'Note from' }).waitFor();
    expect(await get('t1')).toMatchObject({ checklist: [{ command: CHECK }], notes: [{ text: 'Mind the cents.' }] });
  });

  test("Start opens the agent in a terminal in its worktree, and the agent's row leads there", async () => {
    await button('Start').click();
    await button('Connect It').waitFor();
    await box.ok(['setup-mcp', '--client', 'claude-code']);
    await button('Start').click();
    await eventually(() => expect(existsSync(join(box.home, 'launched'))).toBe(true));
    started = await get('t1');
    await eventually(() => expect(box.read('../home/launched')).toBe(`${started.assignee} ${started.worktree}\n`));

    const terminal = page.locator('.terminal-wrapper').filter({ visible: true });
    await runCommand(page, 'View: Toggle Panel Visibility');
    await terminal.waitFor({ state: 'hidden' });
    await row(new RegExp(`^${started.assignee}`)).click();
    await terminal.waitFor();
    await runCommand(page, 'View: Toggle Panel Visibility');
  });

  test('a review shows deleted and renamed files, and its line comments go back with Request Changes', async () => {
    const { worktree, assignee } = started;
    writeIn(worktree, { 'src/tax.js': '// seven percent\n', 'src/list.js': numbered({ 2: 'taxed' }) });
    renameSync(join(worktree, 'README.md'), join(worktree, 'GUIDE.md'));
    rmSync(join(worktree, 'old.txt'));
    await submit('t1', assignee);
    await text('<b>Done</b>').waitFor();
    await text('files unchanged since').waitFor();
    await screenshot('task-in-review');
    await button('Review Changes').click();
    const headers = page.locator('.multiDiffEntry .header').filter({ visible: true });
    for (const name of [/README.md.*GUIDE.md|GUIDE.md.*README.md/, /old.txt/])
      await headers.filter({ hasText: name }).waitFor();

    // The + comes with a move of the pointer, once the editor has asked whether the file takes comments.
    await eventually(async () => {
      await page.mouse.move(0, 0);
      await page.locator('.view-line', { hasText: /seven.percent/ }).hover({ timeout: 3000 });
      await page
        .locator('.multiDiffEntry', { hasText: 'tax.js' })
        .locator('.comment-range-glyph.line-hover')
        .click({ timeout: 3000 });
    });
    await page.locator('.comment-form .monaco-editor').click();
    await page.keyboard.insertText('It is nineteen.');
    await page.locator('.comment-form-container').getByText('Add Comment').click();
    await page.locator('.review-comment', { hasText: 'It is nineteen.' }).waitFor();
    await screenshot('task-diff');

    await page.getByRole('button', { name: 'Finish Review' }).click();
    await text('src/tax.js:1').waitFor();
    await button('Request Changes').click();
    await text('In Progress').waitFor();
    await eventually(async () => expect(await box.json(['msg', 'inbox', '-a', 'human'])).toEqual([]));
    expect(await worker.text('oracle_msg_inbox', { agent: assignee })).toMatch(
      /was rejected[^]*src\/tax.js:1: It is nineteen\./,
    );
  });

  test('a second round shows only what is new, and a check says when its files have changed', async () => {
    writeIn(started.worktree, { 'src/tax.js': '// nineteen percent\n' });
    await submit('t1', started.assignee);
    await button('Only What Is New').click();
    await page.locator('.view-line', { hasText: /nineteen.percent/ }).waitFor();
    expect(await page.locator('.multiDiffEntry .header').filter({ visible: true }).count()).toBe(1);

    await showPage(/^t1 Add tax/);
    writeIn(started.worktree, { 'src/tax.js': BROKEN });
    await text('files have changed since').waitFor();
    await row(/^Add tax.*files changed since/).waitFor();
    await button('Approve').click();
    await dialog().getByRole('button', { name: 'Run Checks and Approve' }).click();
    await text('t1 is not approved').waitFor();
    await screenshot('task-outdated');
    expect(await get('t1')).toMatchObject({ status: 'review' });
  });

  test('an approval is tied to the submission that was shown, and Merge moves the branch', async () => {
    await worker.text('oracle_task_checklist', { id: 't1', index: 0, done: false, agent: started.assignee });
    writeIn(started.worktree, { 'src/tax.js': '// 19%\n' });
    await submit('t1', started.assignee);
    await button('Review This Submission').click();
    await button('Approve').click();
    await button('Merge').click();
    await text('on the merged files of').waitFor();
    expect(box.read('src/tax.js')).toBe('// 19%\n');
    expect(project.passes().at(-1)).toBe(project.tip());
  });

  test('a newcomer to review moves no row, and approving from a row names its task', async () => {
    for (const title of ['Earlier', 'Aimed at'])
      await box.asPerson(['task', 'create', '--title', title, '--assignee', 'script']);
    await submit('t3', 'script');
    await row(/^Aimed at.*not verified/).waitFor();
    const before = await row(/^Aimed at/).boundingBox();
    await submit('t2', 'script');
    await row(/^Earlier.*not verified/).waitFor();
    expect(await row(/^Aimed at/).boundingBox()).toEqual(before);

    await act(/^Aimed at/, 'Approve Task');
    await dialog().getByText('Approve t3, "Aimed at"?').waitFor();
    await dialog().getByRole('button', { name: 'Approve' }).click();
    await eventually(async () => expect(await get('t3')).toMatchObject({ status: 'done' }));
    expect(await get('t2')).toMatchObject({ status: 'review' });
  });

  test('a finished task is found by its words, votes show their reasons, and cancelling names the dependants', async () => {
    await command('Find Task');
    await page.getByPlaceholder('Words of a task').fill('cents MIND');
    await page.locator('.quick-input-title', { hasText: '1 task' }).waitFor();
    await page.getByRole('option', { name: /Add tax/ }).waitFor();
    await page.keyboard.press('Escape');

    await box.asPerson(['task', 'create', '--title', 'Print it', '--depends-on', 't2']);
    await worker.text('oracle_task_propose', { taskId: 't2', proposedAction: 'Use SQL' });
    await worker.text('oracle_task_vote', { proposalId: 'p1', decision: 'reject', justification: 'A file is enough.' });
    await row(/^Earlier/).click();
    await text('A file is enough.').waitFor();
    await button('Cancel Task…').click();
    await dialog().getByText('t4, "Print it"').waitFor();
    await dialog().getByRole('button', { name: 'Cancel Task' }).click();
    await text('Cancelled').waitFor();
  });
});
