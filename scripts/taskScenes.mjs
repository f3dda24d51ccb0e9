// What `npm run screenshots` shows of tasks: the form, a task in review with its diff, and one with hundreds of entries.
import { connectToHub } from '../test/support/hubSocket.mjs';
import { runCommand, shownPage } from './codeServer.mjs';

export async function photographTaskForm({ page, photograph }) {
  await runCommand(page, 'Agent Oracle: Create Task');
  await shownPage(page).getByLabel('Title').waitFor();
  await photograph('task-form-empty');
}

export async function photographReview({ page, photograph }) {
  await page
    .getByRole('treeitem', { name: /^Round totals/ })
    .last()
    .click();
  await shownPage(page).getByText('files unchanged since').waitFor();
  await photograph('review');
  await shownPage(page).getByRole('button', { name: 'Review Changes' }).click();
  await page.locator('.view-line', { hasText: /rounded.per.line/ }).waitFor();
  await photograph('review-diff');
  await runCommand(page, 'View: Close All Editor Groups');
}

export async function photographFullTask({ box, page, photograph }) {
  const { call } = await connectToHub(box);
  for (let index = 0; index < 200; index++) await call('createTask', { title: `Translate page ${index}` });
  const title = `Translate ${'the checkout and '.repeat(8)}the cart`;
  const checklist = Array.from({ length: 6 }, (_, index) => `Language ${index}`);
  const { id } = (await call('createTask', { title, assignee: 'coder', checklist, dependsOn: ['t2', 't3'] })).task;
  await box.asPerson(['task', 'update', id, '--assignee', 'tester']);
  for (let index = 0; index < 300; index++) box.write(`locales/${'nested/'.repeat(index % 9)}${index}.json`, '{}\n');
  for (const index of checklist.keys()) await call('tickTask', { id, index });
  for (let index = 0; index < 200; index++)
    await call('updateTask', { id, agent: 'coder', note: `Note ${index}: ${'x'.repeat(index)}` });
  await box.ok(['task', 'submit', id, '-a', 'tester', '--summary', 'All are translated.']);

  const inPage = shownPage(page);
  await page
    .getByRole('treeitem', { name: /^Translate the checkout/ })
    .last()
    .click();
  await inPage.getByText('300 files, +300').waitFor();
  await photograph('task-full');
  await inPage.getByText('History').scrollIntoViewIfNeeded();
  await photograph('task-full-end');
  await runCommand(page, 'Agent Oracle: Create Task');
  await inPage.getByLabel('Title').fill(title.repeat(2));
  await inPage.getByLabel('Checklist').fill(checklist.join('\n'));
  for (const index of [1, 2]) await inPage.getByLabel('Depends on').selectOption({ index });
  await inPage.getByRole('button', { name: 'Create Task' }).click();
  await inPage.locator('.field-error').first().waitFor();
  await photograph('task-form-full');
}
