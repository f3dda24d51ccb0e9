// Pictures of an editor window in each theme, in test-results/.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { runCommand } from './codeServer.mjs';
import { ROOT } from './sandbox.mjs';

/** Each with the class that the workbench then has. */
const THEMES = {
  light: ['Light Modern', 'vs'],
  dark: ['Dark Modern', 'vs-dark'],
  contrast: ['Dark High Contrast', 'hc-black'],
};
/** Of the window, whose sidebar takes 420 pixels. */
const WIDTHS = { wide: 1360, narrow: 780 };
const HEIGHT = 920;
const SETTLING_MS = 700;

export const pictureOf = (name) => join(ROOT, 'test-results', `${name}.png`);

export async function photographer(page) {
  mkdirSync(join(ROOT, 'test-results'), { recursive: true });
  await page.setViewportSize({ width: WIDTHS.wide, height: HEIGHT });
  const sidebar = await page.locator('.part.sidebar').boundingBox();
  await page.mouse.move(sidebar.x + sidebar.width, 400);
  await page.mouse.down();
  await page.mouse.move(420, 400);
  await page.mouse.up();

  /** Writes NAME-THEME.png of the window, and NAME.png with its editor area in every theme, wide and narrow. */
  return async function photograph(name) {
    // What is still opening would take the focus, and close the list of themes.
    await sleep(2 * SETTLING_MS);
    const parts = [];
    for (const [theme, [title, className]] of Object.entries(THEMES)) {
      await runCommand(page, 'Preferences: Color Theme');
      await page.getByPlaceholder('Select Color Theme').fill(title);
      await page.getByRole('option', { name: title }).first().click();
      await page.locator(`.monaco-workbench.${className}`).waitFor();
      await page.mouse.move(0, 0);
      for (const width of [WIDTHS.narrow, WIDTHS.wide]) {
        await page.setViewportSize({ width, height: HEIGHT });
        await sleep(SETTLING_MS);
        parts.push(await page.screenshot({ clip: await page.locator('.part.editor').boundingBox() }));
      }
      await page.screenshot({ path: pictureOf(`${name}-${theme}`) });
    }
    const sheet = await page.context().newPage();
    const images = parts.map((png) => `<img src="data:image/png;base64,${png.toString('base64')}">`);
    const style = 'display:inline-grid;grid:auto-flow/repeat(4,auto);gap:8px;margin:0;background:gray';
    await sheet.setContent(`<body style="${style}">${images.join('')}</body>`);
    writeFileSync(pictureOf(name), await sheet.locator('body').screenshot());
    await sheet.close();
  };
}
