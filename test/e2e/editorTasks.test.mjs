import { existsSync, renameSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, inject, test } from 'vitest';
import { reloadWindow, runCommand, shownPage, startEditor } from '../../scripts/codeServer.mjs';
import { ROOT, Sandbox } from '../../scripts/sandbox.mjs';
import { connectToHub } from '../support/hubSocket.mjs';
import { eventually } from '../support/sandbox.mjs';
import { BROKEN, CHECK, commit, numbered, taskProject, writeIn } from '../support/taskProject.mjs';
import { reviewDiff } from './support/reviewDiff.mjs';

const ASKED = { path: 'src/list.js', line: 1, text: 'Say what it lists.' };

const GREETING = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/call', params: { name: 'oracle_msg_inbox', arguments: {} } },
].map((message) => `echo '${JSON.stringify({ jsonrpc: '2.0', ...message })}';`);

/**
 * The real client is started by the tests of the command. This one fails until it is logged in. Then it shows where it was
 * started, and stays. Once told to, it joins the bus from there.
 */
const CLIENT = `#!/bin/sh
[ -f "$HOME/logged-in" ] || { echo "Please log in first."; exit 3; }
echo "$ORACLE_AGENT_NAME $PWD" > "$HOME/launched"
until [ -f "$HOME/join" ]; do sleep 1; done
{ ${GREETING.join(' ')} sleep 600; } | "${process.execPath}" "${join(ROOT, 'dist', 'mcp.js')}" > /dev/null
`;

// The tests share one window, and build on each other.
describe.skipIf(!inject('codeServer'))('tasks in the editor', () => {
  let box, page, hub, project, worker, started;
  const row = (name) => page.getByRole('treeitem', { name }).filter({ visible: true }).first();
  const button = (name) => shownPage(page).getByRole('button', { name, exact: true });
  const field = (label) => shownPage(page).getByLabel(label, { exact: true });
  const text = (words) => shownPage(page).getByText(words).first();
  const dialog = () => page.getByRole('dialog');
  const command = (title) => runCommand(page, `Agent Oracle: ${title}`);
  const get = (id) => box.json(['task', 'get', id]);
  const screenshot = (name) => page.screenshot({ path: join(ROOT, 'test-results', `${name}.png`) });
  const showPage = (name) => page.getByRole('tab', { name }).click();

  const answer = (name) => dialog().getByRole('button', { name, exact: true }).click();
  const line = (words) => page.locator('.view-line', { hasText: words }).filter({ visible: true }).last();
  const { comment, typeComment, addComment } = reviewDiff(() => page);
  const mergeBox = () => shownPage(page).getByRole('region', { name: 'Whether it can be merged' });
  const mailOf = (agent) => worker.text('oracle_msg_inbox', { agent });

  async function reviewByAgent(verdict) {
    const { number, change } = (await hub.call('getTask', { id: 't1' })).task.submission;
    const review = { submission: number, tree: change.tree, client: 'claude', verdict: 'changes', ...verdict };
    await hub.call('keepReview', { id: 't1', review });
  }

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
      settings: {
        'window.dialogStyle': 'custom',
        'comments.openView': 'never',
        'terminal.integrated.gpuAcceleration': 'off',
      },
      machineSettings: { 'agentOracle.notifications': false },
    });
    page = await editor.openWindow();
    await page.setViewportSize({ width: 1400, height: 1300 });
    worker = await box.agent();
    await page.getByRole('tab', { name: 'Agent Oracle' }).click();
    await page.getByRole('button', { name: 'Create Task' }).last().click();
    await field('Title').waitFor();
    hub = await connectToHub(box);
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

  test('a client that ends at once leaves its reason in the terminal', async () => {
    await button('Start').click();
    await button('Connect It').waitFor();
    await box.ok(['setup-mcp', '--client', 'claude-code']);
    await button('Start').click();
    const terminal = page.locator('.terminal-wrapper').filter({ visible: true });
    await terminal.getByText('ended with exit code 3').waitFor();
    expect(await terminal.innerText()).toMatch(/Please.log.in.first/);
    await terminal.click();
    await page.keyboard.press('Enter');
    await button('Resume').waitFor();
  });

  test("Start on a row names its task, and opens the agent in its worktree, where the agent's row leads", async () => {
    writeIn(box.home, { 'logged-in': '' });
    await act(/^Add tax, t1 ·/, 'Start Agent on Task');
    await dialog().getByText('Start an agent on t1, "Add tax"?').waitFor();
    await answer('Start');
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

  test('a review shows its evidence, and deleted and renamed files, also after a reload', async () => {
    const { worktree, assignee } = started;
    writeIn(worktree, { 'src/tax.js': '// seven percent\n', 'src/list.js': numbered({ 2: 'taxed' }) });
    renameSync(join(worktree, 'README.md'), join(worktree, 'GUIDE.md'));
    rmSync(join(worktree, 'old.txt'));
    await submit('t1', assignee);
    await text('<b>Done</b>').waitFor();
    await text('files unchanged since').waitFor();
    const answers = { newTestsFailWithoutChange: true, oldTestsPassWithChange: false, failure: '10 == 5' };
    const { tree } = (await hub.call('getTask', { id: 't1' })).task.submission.change;
    await hub.call('keepEvidence', { id: 't1', tree, evidence: { ...answers, reasons: {}, changedTests: [] } });
    await mergeBox().getByRole('listitem').filter({ hasText: 'fail with its change' }).getByText('10 == 5').waitFor();
    await screenshot('task-in-review');
    await button('Review Changes').click();
    const headers = page.locator('.multiDiffEntry .header').filter({ visible: true });
    for (const name of [/README.md.*GUIDE.md|GUIDE.md.*README.md/, /old.txt/])
      await headers.filter({ hasText: name }).waitFor();

    await reloadWindow(page);
    await line(/seven.percent/).waitFor({ timeout: 90_000 });
    expect(await page.getByRole('button', { name: 'Finish Review' }).innerText()).toContain('Finish Review');
  });

  test('comments go back with Request Changes as they were last edited, and with all their lines', async () => {
    await addComment('It is eighteen.', 'tax.js', /seven.percent/);
    await comment('It is eighteen.').hover();
    await comment('It is eighteen.').getByRole('button', { name: 'Edit Comment' }).click();
    await page.locator('.edit-textarea .monaco-editor').click();
    await page.keyboard.press('Control+a');
    await page.keyboard.insertText('It is nineteen.');
    await page.locator('.edit-container').getByText('Save').click();
    await page.locator('.edit-container').waitFor({ state: 'hidden' });
    await addComment('Sort these.', 'list.js', /taxed/, /line.4$/);
    await screenshot('task-diff');

    await page.getByRole('button', { name: 'Finish Review' }).click();
    await text('src/list.js:2-4').waitFor();
    await button('Request Changes').click();
    await text('In Progress').waitFor();
    await eventually(async () => expect(await box.json(['msg', 'inbox', '-a', 'human'])).toEqual([]));
    expect(await mailOf(started.assignee)).toMatch(
      /was rejected[^]*src\/tax.js:1: It is nineteen\.\n.*src\/list.js:2: On lines 2 to 4: Sort these\./,
    );
  });

  test('a comment that is added after Request Changes goes at once', async () => {
    await showPage(/^Review t1/);
    await addComment('And name it.', 'list.js', /line.1$/);
    await comment('And name it.').getByText('Sent in round 1').waitFor();
    expect(await mailOf(started.assignee)).toContain('src/list.js:1: And name it.');
  });

  test('a comment that is typed and not added is not left out', async () => {
    await typeComment('One more thing.', 'list.js', /line.5$/);
    await page.getByRole('button', { name: 'Finish Review' }).click();
    await dialog().getByText('not added it: "One more thing."').waitFor();
    await answer('Add It as a Note');
    await shownPage(page).getByRole('article').getByText('One more thing.').waitFor();
  });

  test("a second round shows only what is new, with the first round's comments and what became of them", async () => {
    writeIn(started.worktree, { 'src/tax.js': '// nineteen percent\n' });
    await submit('t1', started.assignee);
    await reviewByAgent({ summary: 'The list is *unclear*.', comments: [ASKED] });
    await mergeBox().getByText('A second agent (claude) asks for changes').waitFor();
    await mergeBox().getByText('The list is *unclear*.').waitFor();
    await button('Only What Is New').click();
    await line(/nineteen.percent/).waitFor();
    expect(await page.locator('.multiDiffEntry .header').filter({ visible: true }).count()).toBe(1);
    await comment('It is nineteen.').getByText('Sent in round 1 · its lines have changed').waitFor();
    await screenshot('task-second-round');
  });

  test("a selection from a diff does not pass for the file's present text, nor go under another file's name", async () => {
    await line(/nineteen.percent/).click();
    await command('Send Selection to Agent');
    await text("src/tax.js:1 (from a task's diff, not from the file as it is now)").waitFor();
    expect(await field('Subject').inputValue()).toBe('src/tax.js');
    await shownPage(page).getByRole('button', { name: 'Remove src/tax.js:1' }).click();
    await eventually(async () => expect(await field('Subject').inputValue()).toBe(''));
    await page.getByRole('tab', { name: 'New Message' }).click({ button: 'middle' });
  });

  test('a check says when its files have changed, and those are approved only once it passes', async () => {
    await showPage(/^t1 Add tax/);
    writeIn(started.worktree, { 'src/tax.js': BROKEN });
    await text('files have changed since').waitFor();
    await row(/^Add tax.*files changed since/).waitFor();
    await mergeBox().getByText('passed on other files').waitFor();
    await button('Approve').click();
    await dialog().getByRole('button', { name: 'Run Checks and Approve' }).click();
    await text('t1 is not approved').waitFor();
    await screenshot('task-outdated');
    expect(await get('t1')).toMatchObject({ status: 'review' });
  });

  test('what is submitted after its diff was opened is not approved unseen, by the page, a row or a landing', async () => {
    await showPage(/^Review t1, round 2/);
    await worker.text('oracle_task_checklist', { id: 't1', index: 0, done: false, agent: started.assignee });
    writeIn(started.worktree, { 'src/tax.js': "require('./price.js').price(); // 19%\n" });
    await submit('t1', started.assignee);
    await page.getByRole('button', { name: 'Finish Review' }).click();
    await text('It has been submitted again').waitFor();
    expect(await button('Approve').count()).toBe(0);

    const heedWarning = async () => {
      await dialog().getByText('t1 has been submitted with other changes since you opened them.').waitFor();
      await answer('Cancel');
    };
    await act(/^Add tax, t1 ·/, 'Approve Task');
    await answer('Approve');
    await heedWarning();
    await command('Open Pull Request');
    await page.getByRole('option', { name: /Add tax/ }).click();
    await answer('Open Pull Request');
    await heedWarning();
    expect(await get('t1')).toMatchObject({ status: 'review' });

    await reviewByAgent({ summary: 'It still is.', earlier: [{ ...ASKED, isMended: false }] });
    await button('Review This Submission').click();
    await line(/19%/).waitFor();
    await comment('Sort these.').getByText('its lines are unchanged').waitFor();
    await comment(ASKED.text).getByText('found not mended').waitFor();
    await screenshot('task-third-round');
    await page.getByRole('button', { name: 'Finish Review' }).click();
    await button('Approve').click();
    await mergeBox().getByText('It can be merged into main').waitFor();
  });

  test('the merge box follows the target, and shows the output of a merge that failed as it was printed', async () => {
    const price = "exports.price = () => { throw new Error('a **b** c'); };\n";
    commit(project.git, box.project, { 'src/price.js': price });
    await mergeBox().getByText('1 commit behind main, and merges cleanly').waitFor();
    await screenshot('task-to-merge');
    await button('Merge').click();
    await text(/^Sent Back$/).waitFor();
    expect(await mergeBox().locator('pre').innerText()).toContain('Error: a **b** c');
    const note = shownPage(page).getByRole('article', { name: 'Note from Agent Oracle' });
    expect(await note.innerText()).toContain('Error: a **b** c');
    await row(/^Add tax, t1 · sent back/).waitFor();
    await screenshot('task-sent-back');
  });

  test("Merge moves the branch, and Remove Worktree closes the agent's terminal that kept it", async () => {
    writeIn(started.worktree, { 'src/tax.js': '// 19%\n' });
    await submit('t1', started.assignee);
    await box.asPerson(['task', 'close', 't1']);
    writeIn(box.home, { join: '' });
    await eventually(async () => expect(await hub.call('agentsIn', { worktree: started.worktree })).toHaveLength(1));
    await button('Merge').click();
    await text('on the merged files of').waitFor();
    expect(box.read('src/tax.js')).toBe('// 19%\n');
    expect(project.passes().at(-1)).toBe(project.tip());

    await page.getByRole('button', { name: 'Remove Worktree' }).click();
    expect(existsSync(started.worktree)).toBe(true);
    await answer('Close It and Remove');
    await page.locator('.notification-toast', { hasText: /Removed its worktree|no worktree of ours/ }).waitFor();
    expect(existsSync(started.worktree)).toBe(false);
  });

  test('a merged task is not reopened unasked by reassigning it', async () => {
    await command('Reassign Task');
    await page.getByRole('option', { name: 'Anyone May Take It' }).click();
    await dialog().getByText('Reopen t1, "Add tax" (merged)?').waitFor();
    await answer('Cancel');
    expect(await get('t1')).toMatchObject({ status: 'done', assignee: started.assignee });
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

  test('Next goes to the task that waits', async () => {
    await button('Next').click();
    await shownPage(page).getByRole('heading', { name: 'Earlier t2' }).waitFor();
    expect(await button('Next').count()).toBe(0);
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
