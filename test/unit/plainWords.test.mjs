import { expect, test } from 'vitest';
import { describePermission, describeUse } from '../../src/clients/callWords';
import { folderNamer } from '../../src/core/base/paths';

test.each([
  ['Edit', { file_path: '/shop/src/cart.ts' }, 'editing cart.ts'],
  ['run_shell_command', { command: 'npm\ntest' }, 'running npm test'],
  ['mcp__plugin_oracle_hub__oracle_grep', { pattern: 'tax', path: 'src' }, 'searching for tax'],
  ['mcp__plugin_oracle_hub__oracle_msg_send', { to: 'human' }, 'using msg send'],
  ['Read', 'no object', 'using Read'],
])('a call of %s is put in words', (tool, input, words) => expect(describeUse('now', tool, input)).toBe(words));

test('a request for a tool that we do not know keeps its name and its subject', () =>
  expect(describePermission('mcp__db__drop_table', 'orders')).toBe('to use drop table: orders'));

test('folders of one name are told apart, by no more than it takes', () => {
  const folders = ['/w/shop/api', '/w/blog/api', '/old/blog/api', '/w/site', '/w/site', 'C:\\w\\api'];
  expect(folders.map(folderNamer(folders))).toEqual([
    'shop/api',
    'w/blog/api',
    'old/blog/api',
    'site',
    'site',
    'w/api',
  ]);
});
