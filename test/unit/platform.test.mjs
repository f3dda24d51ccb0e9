import { describe, expect, test } from 'vitest';
import { spellingOn } from '../../src/core/base/platform';
import { covers } from '../../src/core/bus/claims/claimPatterns';
import { joinCommand, splitCommand } from '../../src/core/workspace/commandLine';
import { refusal } from '../support/sandbox.mjs';

const windows = spellingOn('win32');
const raw = String.raw;

describe('on Windows', () => {
  test.each([
    ['nativePath', '/c/code/a.ts', 'C:/code/a.ts'],
    ['nativePath', '/d', 'D:/'],
    ['nativePath', '/code/a.ts', '/code/a.ts'],
    ['nativePath', raw`c:\code`, raw`C:\code`],
    ['nativePath', raw`\\?\c:\code`, raw`C:\code`],
    ['nativePath', raw`\\server\share\a.ts`, raw`\\server\share\a.ts`],
    ['nativePath', 'c/a.ts', 'c/a.ts'],
    ['posixPath', raw`C:\Users\a`, '/c/Users/a'],
    ['posixPath', raw`\\server\share\a`, '//server/share/a'],
    ['slashGlob', raw`src\**\*.ts`, 'src/**/*.ts'],
    ['slashGlob', '/c/code/*.ts', 'C:/code/*.ts'],
  ])('%s of %s is %s', (rule, given, expected) => expect(windows[rule](given)).toBe(expected));

  test.each(['nul', 'NUL.txt', raw`aux\a.ts`, 'com1', 'a.', 'a ', raw`.git.\config`, '.env::$DATA', 'a?.ts'])(
    '%j is no name for a file',
    (name) => expect(() => windows.assertUsablePath(`C:\\code\\${name}`)).toThrow(refusal('invalid_argument')),
  );

  test.each([raw`C:\code\null.ts`, raw`C:\console\.env`, raw`C:\com10\[id].ts`, raw`\\wsl$\Ubuntu\a b.ts`])(
    '%s is usable',
    (path) => expect(() => windows.assertUsablePath(path)).not.toThrow(),
  );

  test.each([
    [raw`pytest tests\unit\test_a.py`, ['pytest', raw`tests\unit\test_a.py`]],
    [raw`pytest .\tests\ -v`, ['pytest', '.\\tests\\', '-v']],
    [raw`pytest "my tests\" -k "a"`, ['pytest', 'my tests\\', '-k', 'a']],
    [raw`pytest "\\server\a b"`, ['pytest', raw`\\server\a b`]],
    [raw`jest -t "say \"hi\""`, ['jest', '-t', 'say "hi"']],
    [joinCommand(['jest', raw`it's a\b`]), ['jest', raw`it's a\b`]],
  ])('%s has the words %j', (line, words) => expect(splitCommand(line, windows)).toEqual(words));

  test('a backslash hides no operator', () =>
    expect(() => splitCommand(raw`pytest a\&b`, windows)).toThrow(refusal('invalid_command')));
});

describe.each(['linux', 'darwin'])('on %s', (platform) => {
  const spelling = spellingOn(platform);

  test.each(['nativePath', 'posixPath', 'slashGlob'])('%s changes nothing', (rule) =>
    expect(spelling[rule](raw`/c/a\*.ts`)).toBe(raw`/c/a\*.ts`),
  );
  test('any name is usable', () => expect(() => spelling.assertUsablePath('/code/nul/a:b.')).not.toThrow());
  test('a backslash escapes', () => expect(splitCommand(raw`pytest a\ b`, spelling)).toEqual(['pytest', 'a b']));
});

test.each([
  ['linux', 'New.ts', 'new.ts', false],
  ['darwin', 'New.ts', 'new.ts', true],
  ['win32', 'New.ts', 'new.ts', true],
  ['win32', 'SRC/*.ts', 'src/a.TS', true],
  ['linux', 'caf\u00e9', 'cafe\u0301/a.ts', false],
  ['darwin', 'caf\u00e9', 'cafe\u0301/a.ts', true],
  ['win32', 'caf\u00e9', 'cafe\u0301/a.ts', false],
])('on %s a claim of %s covers %s: %s', (platform, pattern, name, isCovered) =>
  expect(covers(pattern, name, spellingOn(platform))).toBe(isCovered),
);
