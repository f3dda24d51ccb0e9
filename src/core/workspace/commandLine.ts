import { Refusal } from '../base/errors';
import { spelling } from '../base/platform';

const OPERATOR = /[;&|`$()<>{}!#~\n\r\t]/;
const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|(\s+$| +)|(.)/gs;
/** Where a backslash parts the names of a path, it escapes only a quote or a line break. */
const PIECE_WITH_PATHS = /'([^']*)'|"((?:\\"(?!\s|$)|[^"])*)"|\\(['"\n])|(\s+$| +)|(.)/gs;

/** Splits a command as a shell would split its words, but expands nothing and refuses every operator. */
export function splitCommand(text: string, { backslashIsSeparator } = spelling): string[] {
  const piece = backslashIsSeparator ? PIECE_WITH_PATHS : PIECE;
  const escapeInQuotes = backslashIsSeparator ? /\\(")/g : /\\(?:(["\\$`])|\n)/g;
  const words: string[] = [];
  let word: string | undefined;
  for (const [, single, double, escaped, space, plain] of text.trimStart().matchAll(piece)) {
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
    if (!space) word = (word ?? '') + (single ?? double?.replace(escapeInQuotes, '$1') ?? escaped ?? plain ?? '');
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  if (word !== undefined) words.push(word);
  if (words.length === 0 || text.includes('\0'))
    throw new Refusal('invalid_command', 'The command is empty, or holds a NUL.');
  return words;
}

export const joinCommand = (words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
