import { Option, type Command } from 'commander';
import { errorCode, Refusal } from '../core/base/errors';
import { MAX_BODY_CHARS } from '../core/bus/messages/limits';
import { readAtMost } from './readAtMost';

export interface MessageOptions {
  to: string;
  body?: string;
  bodyFile?: string;
  subject?: string;
  replyTo?: string;
}

/** Adds the options that `msg send` and `team send` share. */
export const withMessageOptions = (command: Command, recipientHelp: string): Command =>
  command
    .requiredOption('-t, --to <name>', recipientHelp)
    .option('-b, --body <text>', 'the text, or - to read it from standard input')
    .addOption(new Option('--body-file <file>', 'a UTF-8 file with the text').conflicts('body'))
    .option('-s, --subject <text>', 'a subject')
    .option('--reply-to <id>', 'the message that this answers');

export async function readBody({ body, bodyFile }: MessageOptions, maxChars = MAX_BODY_CHARS): Promise<string> {
  // Above the limit in any encoding.
  const maxBytes = 5 * maxChars;
  if (body !== undefined && body !== '-') return body;
  if (body === undefined && bodyFile === undefined) {
    throw new Refusal('invalid_argument', 'A body is required.', 'Pass --body TEXT, --body - or --body-file FILE.');
  }
  const source = bodyFile === undefined ? 'Standard input' : `--body-file ${bodyFile}`;
  const bytes = await readAtMost(bodyFile, maxBytes).catch((error: unknown) => {
    const cause = errorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be read (${errorCode(error) ?? ''})`;
    throw new Refusal('invalid_argument', `${source} ${cause}.`);
  });
  if (!bytes) throw new Refusal('invalid_argument', `body must have at most ${maxChars} characters.`);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal('encoding', `${source} is not UTF-8 text.`, 'Save it as UTF-8.');
  }
}
