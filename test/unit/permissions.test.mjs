import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { pathRule } from '../../src/clients/claude/permissions';

const bases = { settingsFolder: resolve('/config'), projectFolders: [resolve('/p')] };

test.each([
  ['Read(./notes.txt)', '/p/notes.txt', true],
  ['Read(notes.txt)', '/p/deep/notes.txt', true],
  ['Read(./private/**)', '/p/private/a/b.txt', true],
  ['Read(private/**)', '/p/vendor/private/b.txt', true],
  ['Read(private)', '/p/private/b.txt', true],
  ['Read(private/**)', '/p/private-not/b.txt', false],
  ['Read(/docs/*.md)', '/p/docs/a.md', true],
  ['Read(/docs/*.md)', '/config/docs/a.md', true],
  ['Read(/docs/*.md)', '/p/src/docs/a.md', false],
  ['Read(//etc/**)', '/etc/hosts', true],
  ['Read(../other/**)', '/other/a', true],
  ['Read(~/.ssh/**)', join(homedir(), '.ssh/config'), true],
])('%s on %s: %s', (rule, path, covered) => {
  expect(pathRule('deny', rule, bases).covers(resolve(path))).toBe(covered);
});

test.each(['Read', 'Edit', 'Write(*)', 'WebFetch(domain:example.com)'])('%s binds no path', (rule) => {
  expect(pathRule('deny', rule, bases)).toBeUndefined();
});
