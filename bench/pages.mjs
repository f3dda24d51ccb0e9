// The editor's pages in real VS Code, from the click to the frame that shows the page's heading.
import { runCommand, shownPage, startEditor } from '../scripts/codeServer.mjs';
import { packageExtension } from '../scripts/vsix.mjs';
import { provideCodeServer } from '../test/e2e/support/provideTools.mjs';
import { fillBus } from './mail.mjs';
import { reportFigure, summary } from './measure.mjs';

const MESSAGES = 1_000_000;
const LIMIT_MS = 300;
const ROUNDS = 11;

/** Runs in every frame of the window. Playwright's own waiting is too coarse to time with. */
function noteTimes() {
  const { document, MutationObserver, requestAnimationFrame } = globalThis;
  globalThis.addEventListener('pointerup', () => (globalThis.clickedAt = Date.now()), true);
  let heading;
  new MutationObserver(() => {
    const text = document.querySelector('h1')?.textContent;
    if (text === heading) return;
    heading = text;
    globalThis.drawn = new Promise((resolve) => requestAnimationFrame(() => resolve(Date.now())));
  }).observe(document, { childList: true, characterData: true, subtree: true });
}

export async function measurePages(newSandbox) {
  const box = newSandbox();
  const agent = await fillBus(box, MESSAGES);
  const subjects = ['First thread', 'Second thread'];
  for (const subject of subjects) {
    let replyTo;
    for (let index = 0; index < 200; index++)
      [, replyTo] = /Sent (\S+)/.exec(
        await agent.text('oracle_msg_send', {
          to: 'human',
          subject,
          body: `See \`total\` in src/cart.ts:${index}`,
          replyTo,
        }),
      );
  }
  const settings = { 'agentOracle.notifications': false };
  const editor = await startEditor(box, provideCodeServer('code-server'), { vsix: await packageExtension(), settings });
  const page = await editor.openWindow(noteTimes);
  await page.getByRole('tab', { name: 'Agent Oracle' }).click();

  async function open(clicked, name) {
    await clicked.click();
    const heading = shownPage(page).getByRole('heading', { name, exact: true });
    return (await heading.evaluate(() => globalThis.drawn)) - (await page.evaluate(() => globalThis.clickedAt));
  }
  const openThread = (name) => open(page.getByRole('treeitem', { name }), name);
  const times = { 'A thread, in a new tab': [], 'A thread, in the open tab': [], 'The cost page, in a new tab': [] };
  const [inNewTab, inOpenTab, cost] = Object.values(times);
  for (let round = 0; round < ROUNDS; round++) {
    inNewTab.push(await openThread(subjects[0]));
    inOpenTab.push(await openThread(subjects[1]));
    cost.push(await open(page.getByText('$0.00 today'), 'Cost'));
    await runCommand(page, 'View: Close All Editor Groups');
  }
  for (const [name, taken] of Object.entries(times))
    reportFigure(`${name}, 1,000,000 messages`, summary(taken).median, 'ms', LIMIT_MS);
}
