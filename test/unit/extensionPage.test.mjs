import { marked } from 'marked';
import { expect, test } from 'vitest';
import { selfContainedPage } from '../../scripts/extensionPage.mjs';
import { ROOT } from '../../scripts/sandbox.mjs';
import { sandbox } from '../support/sandbox.mjs';

const all = (html, pattern) => Array.from(html.matchAll(pattern), ([, value]) => value);

test('the page holds what the README links to, however the links and pictures are written', () => {
  const box = sandbox();
  const readme = [
    '\uFEFF# Shop',
    '[Guide][guide], <a href="docs/guide.md#the-oracle-command">this</a>, [code](src/a.ts), [web](https://example.invalid).',
    '![A cart](media/a.png) <img width="9" src="media/b.png" alt="A till">',
    '```md\n[kept](docs/guide.md)\n```',
    '[guide]: docs/guide.md',
  ];
  box.write('README.md', readme.join('\r\n\r\n'));
  box.write('docs/guide.md', '# Guide\n\n## The `oracle` command\n\n[More](more.md) or [back](../README.md)');
  box.write('docs/more.md', '- Run:\n\n  ```\n  one\n\n  *two*\n  ```');
  const html = marked.parse(selfContainedPage(box.project));
  expect(all(html, /href="(.*?)"/g)).toEqual([
    '#docs-guide-md-',
    '#docs-guide-md-the-oracle-command',
    'https://example.invalid',
    '#docs-more-md-',
    '#readme-md-',
  ]);
  expect(all(html, /id="(.*?)"/g)).toContain('docs-guide-md-the-oracle-command');
  expect(all(html, /Picture in the manual: (.*?)</g)).toEqual(['A cart', 'A till']);
  expect(html).toContain('[kept](docs/guide.md)');
  expect(html).toContain('one&#10;\n*two*');
});

test('every link within our own page leads somewhere', () => {
  const html = marked.parse(selfContainedPage(ROOT));
  const anchors = new Set(all(html, /id="(.*?)"/g));
  expect(all(html, /href="#(.*?)"/g).filter((target) => !anchors.has(target))).toEqual([]);
});
