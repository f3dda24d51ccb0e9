// The board, empty, in the middle of a night's work and with 500 tasks. It has a sandbox of its own, in which a script is the worker.
import { installFakeClaude } from '../test/support/installFakeClaude.mjs';
import { priceTest, testedProject, TESTS } from '../test/support/taskProject.mjs';
import { runCommand, shownPage, startEditor } from './codeServer.mjs';
import { photographer } from './photographer.mjs';
import { Sandbox } from './sandbox.mjs';

const PLAN = `- Name the shop
- Raise the base price
- Add tax
- Add coupon codes
- Show tax on the receipt (after Add coupon codes)
`;

function scriptOf(now) {
  const windows = {
    five_hour: { utilization: 0.42, resetsAt: now + 7800 },
    seven_day: { utilization: 0.31, resetsAt: now + 300_000 },
  };
  const works = (tokens, write, say) => [
    [
      { plan: { status: 'allowed', unifiedWindows: windows } },
      { spend: { input_tokens: tokens, output_tokens: 9000 } },
      { write },
      say ? { say } : { hang: true },
    ],
  ];
  const tax = { 'src/tax.js': 'exports.tax = 5;\n', 'test/tax.js': "require('../src/tax.js');\n" };
  const dearer = { 'src/price.js': 'exports.price = () => 2;\n', 'test/price.js': priceTest(2) };
  return {
    t1: works(20_000, {}, 'QUESTION: Is the shop called Corner Shop, as in the footer, or The Corner?'),
    t2: works(90_000, dearer, 'The base price is now 2, and its test follows.'),
    t3: works(150_000, tax, 'Tax is added.'),
    t4: works(60_000, {}),
  };
}

export async function photographBoard(tools, vsix) {
  const box = new Sandbox();
  try {
    testedProject(box);
    installFakeClaude(box)(scriptOf(Math.floor(Date.now() / 1000)));
    const page = await (
      await startEditor(box, tools, { vsix, machineSettings: { 'agentOracle.notifications': false } })
    ).openWindow();
    await page.getByRole('tab', { name: 'Agent Oracle' }).click();
    await runCommand(page, 'Agent Oracle: Open Board');
    const photograph = await photographer(page);
    await shownPage(page).getByText('How it runs').click();
    await photograph('board-empty');

    const create = (input) => box.ok(['task', 'create', '--from', '-', '--check', TESTS], { input });
    await create(PLAN);
    await box.ok(['queue', 'run', '--land', 'checks', '--watch', '--detach']);
    box.onClose(() => box.oracle(['queue', 'stop']));
    for (const name of ['Needs you 2', 'Landed in the last day 1'])
      await shownPage(page).getByRole('heading', { name }).waitFor();
    await shownPage(page).getByText('Add work').click();
    await shownPage(page).getByRole('heading', { level: 1 }).scrollIntoViewIfNeeded();
    await shownPage(page)
      .getByText(/\$[1-9][\d.]+ today/)
      .waitFor({ timeout: 90_000 });
    await photograph('board');

    await box.ok(['queue', 'stop']);
    await create(
      Array.from(
        { length: 500 },
        (_, index) => `- Translate page ${index} of the catalogue, with all of its captions`,
      ).join('\n'),
    );
    await shownPage(page)
      .getByRole('button', { name: /Show All 50\d/ })
      .scrollIntoViewIfNeeded();
    await photograph('board-full');
  } finally {
    await box.close();
  }
}
