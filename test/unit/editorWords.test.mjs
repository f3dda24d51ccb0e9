import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { MAX_BODY_CHARS } from '../../src/core/bus/messages/limits';
import { splitToFit } from '../../src/extension/splitToFit';
import { readInvitation, writeInvitation } from '../../src/extension/rooms/invitation';

const COMMAND_OR_FLAG = /(?<![\w./-])oracle [a-z]|\w --[a-z]/;
/** What these say reaches only a terminal or a model. */
const NEVER_IN_THE_EDITOR = [
  /^(cli\/(?!doctor|replay)|mcp\/|core\/cache\/|core\/base\/actions)/,
  /^core\/usage\/(renderCost|advice\/renderAdvice)/,
];
/** Only a command line can leave out its name. */
const isForNamelessCaller = (text) => text.includes('ORACLE_AGENT_NAME');
/** The editor has no button for these. */
const isOtherProgram = (text) => /^\w+ (install|sync|submodule) |gh auth login/.test(text);

/** Each string in a source file, with "t1" for whatever a template fills in. */
function stringsIn(file) {
  const strings = [];
  const visit = (node) => {
    if (ts.isStringLiteralLike(node)) strings.push(node.text);
    if (ts.isTemplateExpression(node))
      strings.push([node.head, ...node.templateSpans.map(({ literal }) => literal)].map(({ text }) => text).join('t1'));
    ts.forEachChild(node, visit);
  };
  const source = readFileSync(join(ROOT, 'src', file), 'utf8');
  if (COMMAND_OR_FLAG.test(source)) visit(ts.createSourceFile(file, source, ts.ScriptTarget.Latest));
  return strings;
}

test('no words that can reach the editor name a command or a flag, which is what actions are for', () => {
  const forTerminal = readdirSync(join(ROOT, 'src'), { recursive: true })
    .map((file) => file.replaceAll('\\', '/'))
    .filter((file) => /\.tsx?$/.test(file) && !NEVER_IN_THE_EDITOR.some((pattern) => pattern.test(file)))
    .flatMap((file) => stringsIn(file).map((text) => ({ file, text })))
    .filter(({ text }) => COMMAND_OR_FLAG.test(text) && !isForNamelessCaller(text) && !isOtherProgram(text));
  expect(forTerminal).toEqual([]);
});

const INVITATION = { url: 'tls://build:4777', project: 'shop', agent: 'coder', token: 'oracle_swarm_SUABC' };

test('an invitation is read back, also with CRLF or on one line', () => {
  const ca = '-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----';
  expect(readInvitation(writeInvitation({ ...INVITATION, ca }))).toEqual({ ...INVITATION, ca });
  for (const gap of ['\r\n', ' '])
    expect(readInvitation(`Join us! ${writeInvitation(INVITATION).replaceAll('\n', gap)}`)).toEqual(INVITATION);
});

test('an invitation that was cut short says what it lacks', () =>
  expect(() => readInvitation(writeInvitation(INVITATION).split('Token')[0])).toThrow('has no token'));

test.each([
  ['short lines', 'a line\n'.repeat(9000), '\n'],
  ['empty lines', '\n'.repeat(30_000), '\n'],
  ['one line of emoji', `x${'😀'.repeat(30_000)}`, ''],
])('a text of %s is cut into pieces that fit when quoted, and none of it is lost', (_, text, joint) => {
  const pieces = splitToFit(text, (piece) => ({ piece, text: piece.replace(/^/gm, '> ') }));
  expect(Math.max(...pieces.map((each) => each.text.length))).toBeLessThanOrEqual(MAX_BODY_CHARS);
  expect(pieces.every(({ piece }) => piece.isWellFormed())).toBe(true);
  expect(pieces.map(({ piece }) => piece).join(joint)).toBe(text);
});
