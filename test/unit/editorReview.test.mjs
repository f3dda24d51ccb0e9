import { expect, test } from 'vitest';
import { asSent, followLines } from '../../src/extension/tasks/commentPlaces';

const file = (letters) => [...letters].map((letter) => `${letter}\n`).join('');

test.each([
  ['lines are added above', 'xyabcde', { line: 4, endLine: 6, isChanged: false }],
  ['a line is added just above and just below', 'axbcdye', { line: 3, endLine: 5, isChanged: false }],
  ['a line is removed above', 'bcde', { line: 1, endLine: 3, isChanged: false }],
  ['a line is added among them', 'abxcde', { line: 2, endLine: 5, isChanged: true }],
  ['the last of them is replaced', 'abcxe', { line: 2, endLine: 4, isChanged: true }],
  ['all of them are removed', 'ae', { line: 2, endLine: 2, isChanged: true }],
])('a comment follows lines 2 to 4 when %s', (_, after, expected) =>
  expect(followLines(file('abcde'), file(after), { line: 2, endLine: 4 })).toEqual(expected),
);

test('a comment beyond the end of its file has no place', () =>
  expect(followLines(file('ab'), file('abc'), { line: 9, endLine: 9 })).toBeUndefined());

test.each([
  ['on one line', { line: 2, endLine: 2, tree: 'new' }, { line: 2, text: 'Why?' }],
  ['on several lines', { line: 2, endLine: 4, tree: 'new' }, { line: 2, text: 'On lines 2 to 4: Why?' }],
  ['on other files', { line: 2, endLine: 2, tree: 'old' }, { text: 'On line 2 of an earlier submission: Why?' }],
  ['that an earlier release kept', { line: 2 }, { line: 2, text: 'Why?' }],
  ['on a whole file', {}, { text: 'Why?' }],
])('a comment %s tells the agent its true place', (_, place, expected) =>
  expect(asSent({ path: 'a.js', text: 'Why?', ...place }, 'new')).toEqual({ path: 'a.js', ...expected }),
);
