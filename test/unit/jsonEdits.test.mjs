import { expect, test } from 'vitest';
import { appendJsonValue, removeJsonValue, replaceJsonValue, setJsonValue } from '../../src/core/settings/jsonEdits';
import { parseJsonText } from '../../src/core/settings/jsonFile';
import { refusal } from '../support/sandbox.mjs';

const FILES = [
  '{}',
  '{ }\n',
  '{\n}',
  '{"a":1}',
  '{ "a": 1 }',
  '{\r\n\t"a": 1\r\n}\r\n',
  '{ // mine\n  "a": 1, /* too */\n}',
  '{\n  // only a comment\n}\n',
  '{ // one, two\n}',
];

test.each(FILES)('adding to %j and removing again gives back the same text', (text) => {
  const added = setJsonValue(text, ['new'], ['x']);
  expect(parseJsonText(added)).toEqual({ value: { ...parseJsonText(text).value, new: ['x'] }, cause: '' });
  expect(removeJsonValue(added, ['new'])).toBe(text);
});

test.each([
  ['{"a":[1, 2, 3]}', 2, '{"a":[1, 2 ]}'],
  ['{"a":[\n  1, // one\n  2\n]}', 1, '{"a":[\n  1 // one\n]}'],
  ['{"a":[\n  1, // one\n  2]}', 1, '{"a":[\n  1 // one\n  ]}'],
])('removing from %j, as the user has rearranged it, leaves valid JSON and the comments', (text, index, expected) => {
  expect(removeJsonValue(text, ['a', index])).toBe(expected);
});

test.each([
  ['two spaces', '  ', '\n'],
  ['four spaces', '    ', '\n'],
  ['tabs and CRLF', '\t', '\r\n'],
])('in a file with %s, what is added or replaced is laid out like the rest', (_, step, lineBreak) => {
  const saved = (value) => JSON.stringify(value, null, step).replaceAll('\n', lineBreak);
  const text = saved({ a: { b: [1] } });
  const entry = { list: ['x\ny'] };
  expect(setJsonValue(text, ['a', 'c', 'd'], entry)).toBe(saved({ a: { c: { d: entry }, b: [1] } }));
  expect(appendJsonValue(text, ['a', 'b', 0], entry)).toBe(saved({ a: { b: [1, entry] } }));
  expect(replaceJsonValue(text, ['a', 'b'], entry)).toBe(saved({ a: { b: entry } }));
  const emptied = removeJsonValue(text, ['a', 'b', 0]);
  expect(setJsonValue(emptied, ['a', 'b', 0], 2)).toBe(saved({ a: { b: [2] } }));
});

test('a value of another type on the way is refused', () => {
  expect(() => setJsonValue('{"a": 1}', ['a', 'b', 0], 'x')).toThrow(
    refusal('invalid_settings', '"a" has an unexpected type'),
  );
});
