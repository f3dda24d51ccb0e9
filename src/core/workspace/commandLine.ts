import { Refusal } from '../base/errors';

const OPERATOR = /[;&|`$()<>{}!#~\n\r\t]/;
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(\s+$| +)|(.)/gs;

/** Splits a command as a shell would split its words, but expands nothing and refuses every operator. */
export function splitCommand(text: string): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, space, plain] of text.trimStart().matchAll(PIECE)) {
    if (plain && /['"]/.test(plain))
      throw new Refusal('invalid_command', `The command has a ${plain} that is not closed.`);
    if (plain && OPERATOR.test(plain)) {
      throw new Refusal(
        'invalid_command',
        `${JSON.stringify(plain)} is refused: there is no shell.`,
        'Quote it if it is part of an argument, and give each command by itself.',
      );
    }
    // A backslash before a line break joins the lines.
    if (escaped === '\n') continue;
    if (!space)
      word = (word ?? '') + (single ?? double?.replace(/\\(?:(["\\$`])|\n)/g, '$1') ?? escaped ?? plain ?? '');
    else if (word !== undefined) words.push(word);
    if (space) word = undefined;
  }
  if (word !== undefined) words.push(word);
  if (words.length === 0 || text.includes('\0'))
    throw new Refusal('invalid_command', 'The command is empty, or holds a NUL.');
  return words;
}

export const joinCommand = (words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
