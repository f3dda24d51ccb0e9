import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { runCommand, startEditor } from '../../scripts/codeServer.mjs';
import { ROOT, Sandbox } from '../../scripts/sandbox.mjs';
import { eventually, sampleText } from '../support/sandbox.mjs';

// The tests share one window, and build on each other.
describe.skipIf(!inject('codeServer'))('the packaged extension', () => {
  let box, page;
  const row = (name) => page.getByRole('treeitem', { name }).first();
  const screenshot = (name) => page.screenshot({ path: join(ROOT, 'test-results', `${name}.png`) });

  beforeAll(async () => {
    box = new Sandbox();
    page = await (await startEditor(box, inject('codeServer'), { vsix: inject('vsix') })).openWindow();
    await page.getByRole('tab', { name: 'Agent Oracle' }).click();
  });
  afterAll(() => box.close());

  test('connects Claude Code from its welcome text', async () => {
    const connect = page.getByRole('button', { name: 'Connect Claude Code' });
    await connect.waitFor();
    await screenshot('empty');
    await connect.click();
    await page.getByRole('option', { name: 'Connect, and allow the bus tools' }).click();
    await page.getByText('No agent has read a file').waitFor();
    expect((await box.oracle(['doctor'])).stdout).not.toContain('fail');
  });

  test('shows a read and a message as they happen, and again after a reload', async () => {
    box.write('src/cart.ts', sampleText(300));
    const agent = await box.agent();
    for (let times = 0; times < 3; times++) await agent.text('oracle_read', { path: 'src/cart.ts' });
    await row('cart.ts').waitFor();
    await agent.text('oracle_msg_send', { from: 'coder', to: 'human', body: 'The cart is ready for review.' });
    await row('The cart is ready for review.').waitFor();
    await page.getByText(/\d tokens saved|K tokens saved/).waitFor();
    await screenshot('busy');

    await page.reload();
    await row('cart.ts').waitFor();
    await row('The cart is ready for review.').waitFor();
  });

  test('disconnects from the palette', async () => {
    await runCommand(page, 'Agent Oracle: Disconnect Claude Code');
    await eventually(() => expect(existsSync(box.env.CLAUDE_CONFIG_DIR)).toBe(false));
  });
});
