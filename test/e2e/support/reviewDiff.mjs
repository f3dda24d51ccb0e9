import { eventually } from '../../support/sandbox.mjs';

/** Commenting in a review's diff, in the window that `window` gives. */
export function reviewDiff(window) {
  const comment = (words) => window().locator('.review-comment', { hasText: words }).filter({ visible: true });

  /** With `last`, on the lines from `first` to that. */
  async function typeComment(words, file, first, last = first) {
    const page = window();
    const diff = page
      .locator('.multiDiffEntry', { hasText: file })
      .filter({ visible: true })
      .locator('.editor.modified');
    const lineOf = (words) => diff.locator('.view-line', { hasText: words });
    // The + comes with a move of the pointer, once the editor has asked whether the file takes comments.
    const plus = diff.locator('.comment-range-glyph.line-hover');
    const input = page.locator('.comment-form .monaco-editor').filter({ visible: true });
    await eventually(async () => {
      await page.mouse.move(0, 0);
      await lineOf(first).hover({ timeout: 3000 });
      await plus.first().waitFor({ timeout: 3000 });
    });
    const { x, width } = await plus.first().boundingBox();
    const pointAt = async (words) => page.mouse.move(x + width / 2, (await lineOf(words).boundingBox()).y + 8);
    await pointAt(first);
    await page.mouse.down();
    await pointAt(last);
    await page.mouse.up();
    await input.click();
    await page.keyboard.insertText(words);
  }
  async function addComment(words, ...place) {
    await typeComment(words, ...place);
    await window().locator('.comment-form-container').getByText('Add Comment').filter({ visible: true }).click();
    await comment(words).waitFor();
  }

  return { comment, typeComment, addComment };
}
