// The editor's pages in real VS Code, from the click to the frame that shows the page's heading.
import { runCommand, startEditor } from '../scripts/codeServer.mjs';
import { packageExtension } from '../scripts/vsix.mjs';
import { provideCodeServer } from '../test/e2e/support/provideTools.mjs';
import { fillBus } from './mail.mjs';
import { report, reportFigure, summary } from './measure.mjs';

const MESSAGES = 1_000_000;
const LIMIT_MS = 300;
const ROUNDS = 9;

/** Runs in the window, since Playwright's own waiting is too coarse to time with. */
function timeNextClick(heading) {
  const { document, requestAnimationFrame } = globalThis;
  const isShown = () =>
    [...document.querySelectorAll('iframe.webview')].some(
      (webview) =>
        webview.checkVisibility({ visibilityProperty: true }) &&
        webview.contentDocument.querySelector('#active-frame')?.contentDocument.querySelector('h1')?.textContent ===
          heading,
    );
  globalThis.taken = new Promise((resolve) => {
    const wait = (start) => (isShown() ? resolve(performance.now() - start) : requestAnimationFrame(() => wait(start)));
    document.addEventListener('pointerup', () => wait(performance.now()), { capture: true, once: true });
  });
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
  await agent.text('read', { path: box.write('note.md', '# Note\n') });
  const settings = {
    'agentOracle.notifications': false,
    'workbench.editorAssociations': { '*.md': 'vscode.markdown.preview.editor' },
  };
  const editor = await startEditor(box, provideCodeServer('code-server'), { vsix: await packageExtension(), settings });
  const page = await editor.openWindow();
  await page.getByRole('tab', { name: 'Agent Oracle' }).click();

  const row = (name) => page.getByRole('treeitem', { name });
  const clicks = {
    preview: [row('note.md'), 'Note'],
    newTab: [row(subjects[0]), subjects[0]],
    openTab: [row(subjects[1]), subjects[1]],
    cost: [page.getByText('$0.00 today'), 'Cost'],
  };
  const times = Object.fromEntries(Object.keys(clicks).map((name) => [name, []]));
  for (let round = 0; round < ROUNDS; round++) {
    for (const [name, [target, heading]] of Object.entries(clicks)) {
      await page.evaluate(timeNextClick, heading);
      await target.click();
      times[name].push(await page.evaluate(() => globalThis.taken));
    }
    await runCommand(page, 'View: Close All Editor Groups');
  }
  const [preview, newTab, openTab, cost] = Object.values(times).map(summary);
  reportFigure('A thread in the open tab, 1,000,000 messages', openTab.median, 'ms', LIMIT_MS);
  reportFigure('A thread in a new tab, 1,000,000 messages', newTab.median, 'ms', LIMIT_MS);
  report('The same', newTab, "VS Code's own Markdown preview", preview);
  report('The cost page in a new tab, before its figures', cost, 'The same', preview);
}
