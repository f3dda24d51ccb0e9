import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { Refusal } from '../base/errors';
import { assertEditable, readSettingsText } from './textFile';

export type JsonObject = Record<string, unknown>;

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A step is a key, or an index of a list. Undefined if one leads nowhere. */
export const valueAt = (root: unknown, path: (string | number)[]): unknown =>
  path.reduce(
    (value, step) =>
      value && typeof value === 'object' && Object.hasOwn(value, step) ? (value as JsonObject)[step] : undefined,
    root,
  );

/** A missing file is empty. */
export function readJsonFile(path: string): { text: string; value: JsonObject; cause: string; problem?: string } {
  const text = readSettingsText(path);
  const { value, cause } = parseJsonText(text);
  return { text, value, cause, problem: cause ? `${path} is not valid JSON: ${cause}.` : undefined };
}

/** Settings as people save them: with comments, trailing commas or nothing at all. */
export function parseJsonText(text: string): { value: JsonObject; cause: string } {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  const where = error && `${printParseErrorCode(error.error)} on line ${lineOf(text, error)}`;
  const cause = text.includes('\0')
    ? 'it is not saved as UTF-8'
    : (where ?? (isJsonObject(value) ? '' : 'it holds no object'));
  return { value: isJsonObject(value) ? value : {}, cause };
}

/** The first line with a comment, a trailing comma or anything else that JSON itself does not allow. */
export function whereNotStrictJson(text: string): number | undefined {
  const errors: ParseError[] = [];
  parse(text, errors, { disallowComments: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return undefined;
  // A trailing comma is only noticed at the bracket after it.
  const offset = text[error.offset] === '/' ? error.offset : text.slice(0, error.offset).trimEnd().length;
  return lineOf(text, { offset });
}

const lineOf = (text: string, { offset }: { offset: number }) => text.slice(0, offset).split('\n').length;

/** For a file that is about to be changed, where guessing could lose something of the user's. */
export function readValidJsonFile(path: string): { text: string; value: JsonObject } {
  const file = readJsonFile(path);
  if (file.problem)
    throw new Refusal('invalid_settings', file.problem, 'Nothing was changed. Correct the file and try again.');
  assertEditable(path);
  return file;
}
