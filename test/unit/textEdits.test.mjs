import { applyPatch } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { withEndingsOf } from '../../src/core/cache/edits/lineEndings';
import { applyEdits } from '../../src/core/cache/edits/textEdits';
import { decode, encodeExactly } from '../../src/core/workspace/encoding';
import { unifiedDiff } from '../../src/core/cache/files/unifiedDiff';

const outcome = (text, ...edits) => {
  const { failures, text: result } = applyEdits(text, edits);
  return failures.length ? failures.map(({ refusal }) => `${refusal.message} ${refusal.suggestion}`).join() : result;
};
const lines = (startLine, endLine, text) => ({ startLine, endLine, new: text });

test.each([
  ['LF typed for CRLF', 'a\r\nb\r\nc\r\n', [{ old: 'a\nb', new: 'a\nx\ny' }], 'a\r\nx\r\ny\r\nc\r\n'],
  ['a match that starts with a line break', 'a\r\nb\r\n', [{ old: '\nb', new: '' }], 'a\r\n'],
  ['mixed endings', 'a\r\nb\nc\r\nd\n', [{ old: 'a\nb\nc\nd', new: 'a\nnew\nb\nC\nd' }], 'a\r\nnew\r\nb\nC\r\nd\n'],
  ['a CR that was typed', 'a\r\nb', [{ old: 'a\r\n', new: 'A\r\nB\n' }], 'A\r\nB\nb'],
  ['dollar signs', 'a', [{ old: 'a', new: '$& $1 $$' }], '$& $1 $$'],
  ['lines, with no line break typed', 'a\r\nb\r\nc\r\n', [lines(2, 3, 'x')], 'a\r\nx\r\n'],
  ['the last line of a file with no final break', 'a\nb', [lines(2, 2, 'x\n')], 'a\nx'],
  ['lines typed with CRLF', 'a\r\nb\r\nc\r\n', [lines(2, 2, 'x\r\ny')], 'a\r\nx\r\ny\r\nc\r\n'],
  ['deleting that line', 'a\nb', [lines(2, 2, '')], 'a'],
  ['text within lines', 'x\nx\nx\n', [{ old: 'x', ...lines(2, 2, 'y') }], 'x\ny\nx\n'],
  [
    'a batch, by the lines before it',
    'a\nb\nc\n',
    [lines(1, 1, '1\n2'), lines(3, 3, '3'), { old: 'b', new: 'a' }],
    '1\n2\na\n3\n',
  ],
])('%s', (_, text, edits, expected) => expect(outcome(text, ...edits)).toBe(expected));

const CODE = 'function total(items) {\n\treturn items.reduce(add, 0);\n}\n';

test.each([
  [
    CODE,
    { old: 'function total(items) {\n  return items.reduce(add, 0);' },
    /differs only in white space:\n1\tfunction/,
  ],
  [CODE, { old: 'return Items.reduce' }, /in upper and lower case:\n2\t/],
  [CODE, { old: 'function total(items) {\n\treturn items.reduce(sum, 0);' }, /differs from line 2:/],
  [CODE, { old: 'zzzzzzzz qqqqqq' }, /Nothing in the file is like it/],
  [CODE, { old: 'items' }, /matches 2 times, at lines 1, 2/],
  [CODE, { old: 'reduce', startLine: 1, endLine: 1 }, /not in those lines, but at 2/],
  [CODE, { startLine: 3, endLine: 4 }, /no range in a file of 3 lines/],
  [CODE, { startLine: 3 }, /Give both/],
  [CODE, { old: '' }, /must not be empty/],
  ['aaa', { old: 'aa' }, /places that overlap/],
  ['a'.repeat(10_001), { old: 'a', replaceAll: true }, /limit of 10,000 matches/],
])('a failure says why (%#)', (text, edit, pattern) => expect(outcome(text, { new: 'x', ...edit })).toMatch(pattern));

const ALPHABETS = {
  utf8: 'ab é漢🎉\t\r',
  utf16le: 'ab é漢🎉',
  utf16be: 'ab é漢🎉',
  'windows-1252': 'ab é€',
  shift_jis: 'ab 漢表',
};

const scenario = fc.constantFrom(...Object.keys(ALPHABETS)).chain((encoding) => {
  const words = fc.string({ unit: fc.constantFrom(...ALPHABETS[encoding]), maxLength: 6 }).map((text) => `${text}.`);
  const line = fc.record({ words, ending: fc.constantFrom('\n', '\r\n') });
  return fc.record({
    encoding: fc.constant(encoding),
    bom: encoding === 'utf8' ? fc.boolean() : fc.constant(encoding.startsWith('utf16')),
    file: fc.array(line, { minLength: 1, maxLength: 12 }),
    finalBreak: fc.boolean(),
    typed: fc.array(words, { minLength: 1, maxLength: 4 }),
    place: fc.tuple(fc.nat(), fc.nat()),
    byLines: fc.boolean(),
  });
});

test('over any contents, encoding and line endings an edit changes only its own bytes, and its diff reproduces the file', () => {
  const check = ({ encoding, bom, file, finalBreak, typed, place, byLines }) => {
    const rows = file.map(({ words, ending }, index) => ({
      words: `<${index}>${words}`,
      ending: index < file.length - 1 || finalBreak ? ending : '',
    }));
    const [first, last] = place.map((at) => at % rows.length).sort((a, b) => a - b);
    const join = (some) => some.map(({ words, ending }) => words + ending).join('');
    const [head, tail] = [join(rows.slice(0, first)), rows[last].ending + join(rows.slice(last + 1))];
    const old = rows
      .slice(first, last + 1)
      .map(({ words }) => words)
      .join('\n');
    const edit = { new: typed.join('\n'), ...(byLines ? { startLine: first + 1, endLine: last + 1 } : { old }) };

    const decoded = decode(iconv.encode(join(rows), encoding, { addBOM: bom }), bom ? 'latin1' : encoding, 'file');
    const { text, failures } = applyEdits(decoded.text, [edit]);
    const bytes = encodeExactly({ ...decoded, text }, 'file');
    // Replaced lines include their last line ending, which is then the edit's own.
    const untouchedTail = byLines ? join(rows.slice(last + 1)) : tail;
    const [before, after] = [iconv.encode(head, encoding, { addBOM: bom }), iconv.encode(untouchedTail, encoding)];
    expect(failures).toEqual([]);
    expect(bytes.subarray(0, before.length), 'the bytes before the edit').toEqual(before);
    expect(bytes.subarray(bytes.length - after.length), 'the bytes after the edit').toEqual(after);
    expect(text.replaceAll('\r\n', '\n')).toBe((head + edit.new + tail).replaceAll('\r\n', '\n'));
    if (rows.length > 1 && new Set(file.map(({ ending }) => ending)).size === 1)
      expect(text).toBe(head + typed.join(file[0].ending) + tail);
    expect(applyPatch(decoded.text, unifiedDiff(decoded.text, text), { autoConvertLineEndings: false })).toBe(text);
    expect(withEndingsOf(decoded.text, decoded.text.replaceAll('\r\n', '\n'), '\n')).toBe(decoded.text);
  };
  fc.assert(fc.property(scenario, check), { seed: 4, numRuns: 2000 });
});
