import { describe, expect, test } from 'vitest';
import { editCall, readCall } from '../support/clientTools.mjs';
import { HeldSession } from '../support/heldSession.mjs';
import { sampleLines } from '../support/sandbox.mjs';

const LINES = [...sampleLines(200), ''];
const BACK = 'Repeat this Read to see all.';
const BARE = `1\t[Lines 1-201 are as you last saw them. ${BACK}]`;

/** A session that has read the whole file. */
function holding() {
  const session = new HeldSession(LINES);
  session.read();
  return session;
}

/** Markers in full, and runs of file lines, checked against the file, as their numbers. */
function outline(session, range) {
  const parts = [];
  for (const row of session.read(range).split('\n')) {
    const [number, text] = [parseInt(row), row.slice(row.indexOf('\t') + 1)];
    if (text.startsWith('[Lines')) parts.push(row);
    else {
      expect(text).toBe(session.lines[number - 1]);
      if (Array.isArray(parts.at(-1))) parts.at(-1)[1] = number;
      else parts.push([number, number]);
    }
  }
  return parts;
}

const expectFull = (session, range) => expect(session.read(range)).toBe(session.full(range));

describe('what is cut', () => {
  test('a second read is a bare marker', () => {
    expect(outline(holding())).toEqual([BARE]);
  });

  test('an overlapping range keeps true numbers and three lines of context', () => {
    const session = new HeldSession(LINES);
    session.read({ limit: 100 });
    expect(outline(session, { offset: 50, limit: 100 })).toEqual([
      `97\t[Lines 50-97 are as you last saw them. ${BACK}]`,
      [98, 149],
    ]);
  });

  test('an outside change stays visible', () => {
    const session = holding();
    session.lines[99] = 'changed';
    expect(outline(session)).toEqual([
      `96\t[Lines 1-96 are as you last saw them. ${BACK}]`,
      [97, 103],
      '104\t[Lines 104-201 are as you last saw them.]',
    ]);
  });

  test('a deletion is named, with the old numbers of what moved', () => {
    const session = holding();
    session.lines.splice(58, 2);
    expect(outline(session)).toEqual([
      `55\t[Lines 1-55 are as you last saw them. Removed after line 58: 2 lines, "${LINES[58]} ${LINES[59]}". ${BACK}]`,
      [56, 61],
      '62\t[Lines 62-199 are as you last saw them, then numbered 64-201.]',
    ]);
  });

  test.each([
    ['the top', (lines) => lines.splice(0, 10), 'Removed from the top: 10 lines.'],
    ['the end', (lines) => lines.splice(190, 10), 'Removed after line 190: 10 lines.'],
    ['the end, with the final line break', (lines) => lines.splice(190), 'Removed after line 190: 11 lines.'],
    [
      'two places',
      (lines) => [lines.splice(120, 5), lines.splice(100, 5)],
      'Removed after line 100: 5 lines. Removed after line 115: 5 lines.',
    ],
  ])('a deletion at %s is named', (_, change, words) => {
    const session = holding();
    change(session.lines);
    expect(session.read()).toContain(words);
  });

  test('a deletion inside a range is named, and lines beyond the range are not taken for deleted', () => {
    const session = new HeldSession(LINES);
    session.read({ limit: 150 });
    session.lines.splice(60, 10);
    session.lines[99] = 'changed';
    expect(session.read({ limit: 100 }).match(/Removed.*?\./g)).toEqual(['Removed after line 60: 10 lines.']);
  });

  test('ranges read from two versions do not make up a deletion', () => {
    const session = holding();
    session.lines.splice(0, 10);
    session.read({ limit: 30 });
    expect(session.read()).not.toContain('Removed');
  });

  test("the agent's own edit is held, and the marker says where it is", () => {
    const session = holding();
    session.edit(`${LINES[49]}\n${LINES[50]}`, `${LINES[49]}\nfirst\nsecond\n${LINES[50]}`);
    expect(outline(session)).toEqual([
      `1\t[Lines 1-203 are as you last saw them, with your edits: 51-52 you wrote, 53-203 then numbered 51-201. ${BACK}]`,
    ]);
  });

  test('replace_all is held at every place', () => {
    const session = holding();
    session.edit('value19', 'amount19', { replaceAll: true });
    expect(outline(session)).toEqual([
      `1\t[Lines 1-201 are as you last saw them, with your edits: 19 you wrote, 190-199 you wrote. ${BACK}]`,
    ]);
  });

  test('text replaced by nothing takes its line break along', () => {
    const session = holding();
    session.play(editCall(session.path, session.text, LINES[9], ''));
    session.lines.splice(9, 1);
    expect(outline(session)).toEqual([
      `1\t[Lines 1-200 are as you last saw them, with your edits: 10-200 then numbered 11-201. ${BACK}]`,
    ]);
  });

  test('a written file is held, whatever its line endings', () => {
    const session = new HeldSession([]);
    session.write(LINES.map((line) => line && `${line}\r`));
    session.lines = LINES;
    expect(outline(session)).toEqual([BARE]);
  });

  test('what a formatter did beside an edit is shown', () => {
    const session = holding();
    session.lines.splice(5, 0, 'added by a formatter');
    session.edit(LINES[99], 'mine');
    expect(outline(session)[0]).toEqual([1, 9]);
  });
});

describe('what is never cut', () => {
  test('a range of 40 lines', () => expectFull(holding(), { offset: 10, limit: 40 }));

  test('a saving under 600 characters', () => {
    const session = new HeldSession(sampleLines(13));
    session.read();
    expectFull(session);
  });

  test('a range that the previous read left out', () => {
    const session = holding();
    session.read();
    expectFull(session, { offset: 20, limit: 100 });
  });

  test('a repeat, after which every file is sent whole', () => {
    const session = holding();
    const other = readCall('/p/b.ts', session.text);
    const whole = session.play(other);
    session.read();
    expectFull(session);
    expect(session.play(other)).toBe(whole);
  });

  test('lines sent over an hour ago, though a marker has named them since', () => {
    const session = holding();
    session.minutes = 59;
    expect(session.read({ limit: 190 })).toContain('[Lines');
    session.minutes = 61;
    expectFull(session);
  });

  test("lines known only from an edit's original file", () => {
    const session = new HeldSession(LINES);
    session.edit(LINES[99], 'mine');
    expectFull(session);
  });

  test.each([{ userModified: true }, { staged: true }, { originalFile: null }])(
    'a file after an edit with %o',
    (more) => {
      const session = holding();
      session.edit(LINES[99], 'mine', more);
      expectFull(session);
    },
  );

  test('a file after an edit that failed', () => {
    const session = holding();
    session.deliver({ id: 'failed', tool: 'Edit', input: { file_path: 'a.ts' }, text: 'String not found' });
    expectFull(session);
  });

  test('a read whose result was never seen to arrive', () => {
    const session = new HeldSession(LINES);
    session.start(session.readCall());
    expectFull(session);
  });

  test('a read in one batch with an earlier call on the same file', () => {
    const session = holding();
    session.start(editCall(session.path, session.text, LINES[0], 'mine'));
    expectFull(session);
  });

  test.each([{ truncatedByTokenCap: true }, { notText: true }])('a result with %o', (more) => {
    const session = holding();
    const call = session.readCall();
    Object.assign(call.response.file, more);
    expect(session.play(call)).toBe(session.full());
  });

  test('anything while paused', () => {
    const session = holding();
    session.mode = 'whole';
    expectFull(session);
  });
});

describe('beside another hook', () => {
  test('only a bare marker is used', () => {
    const session = holding();
    session.mode = 'bareOnly';
    expect(outline(session)).toEqual([BARE]);
    session.lines[99] = 'SECRET';
    expectFull(session);
  });

  test('a result that was replaced by it is noticed and not held', () => {
    const session = new HeldSession(LINES);
    const call = session.start(session.readCall());
    expect(session.deliver({ ...call, text: call.text.replace('value7 ', '[redacted] ') }).sawRival).toBe(true);
    expectFull(session);
  });

  test('a note that the client appends is not taken for one', () => {
    const session = new HeldSession(LINES);
    const call = session.start(session.readCall());
    expect(
      session.deliver({ ...call, text: `${call.text}\n\n<system-reminder>\nMind.\n</system-reminder>` }).sawRival,
    ).toBe(false);
  });
});
