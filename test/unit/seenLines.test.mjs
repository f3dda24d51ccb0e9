import { expect, test } from 'vitest';
import { foldUnseenLines } from '../../src/core/cache/heldLines/seenLines.ts';

// One character is one line. A dot was not sent, and a fold is shown by its range.
test.each([
  ['a whole read', 'abc', 'aXc', 'abc', 'aXc'],
  ['a part that is unchanged', '..cd..', 'abcdef', '[1-2]cd[5-6]', '[1-2]cd[5-6]'],
  ['a part that has moved down', '..cd..', 'XYabcdef', '[1-4]cd[7-8]', '[1-4]cd[7-8]'],
  ['a part whose lines also stand above it', '...ab.', 'abXabY', '[1-3]ab[6]', '[1-3]ab[6]'],
  ['a line added inside the part', '..cd..', 'abcXdef', '[1-2]cd[6-7]', '[1-2]cXd[6-7]'],
  ['changes at both its ends', '..cde..', 'abXdYfg', '[1-2]cde[6-7]', '[1-2]XdY[6-7]'],
  ['unsent lines that are gone', 'ab...', 'ab', 'ab', 'ab'],
])('comparing %s', (_name, seen, file, before, now) => {
  const folded = foldUnseenLines(
    [...seen].map((line) => (line === '.' ? null : line)),
    [...file],
  );
  const show = (lines) => lines.map((line) => line.replace(/^⋯.*: (.*)/, '[$1]')).join('');
  expect({ before: show(folded.before), now: show(folded.now) }).toEqual({ before, now });
});
