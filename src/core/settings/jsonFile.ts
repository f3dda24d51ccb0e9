import { readFileSync } from 'node:fs';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { ignoreMissing, Refusal } from '../base/errors';

export type JsonObject = Record<string, unknown>;

export const isJsonObject = (value: unknown): value is JsonObject =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A missing file is empty. */
export function readJsonFile(path: string): { text: string; value: JsonObject; cause: string; problem?: string } {
  const text = ignoreMissing(() => readFileSync(path, 'utf8')) ?? '';
  const { value, cause } = parseJsonText(text);
  return { text, value, cause, problem: cause ? `${path} is not valid JSON: ${cause}.` : undefined };
}

/** Settings as people save them: with comments, trailing commas, a BOM or nothing at all. */
export function parseJsonText(text: string): { value: JsonObject; cause: string } {
  const errors: ParseError[] = [];
  const value: unknown = parse(withoutBom(text), errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  const where =
    error && `${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}`;
  const cause = text.includes('\0')
    ? 'it is not saved as UTF-8'
    : (where ?? (isJsonObject(value) ? '' : 'it holds no object'));
  return { value: isJsonObject(value) ? value : {}, cause };
}

/** For a file that is about to be changed, where guessing could lose something of the user's. */
export function readValidJsonFile(path: string): { text: string; value: JsonObject } {
  const file = readJsonFile(path);
  if (file.problem)
    throw new Refusal('invalid_settings', file.problem, 'Nothing was changed. Correct the file and try again.');
  return file;
}

/** A space in the BOM's place keeps every offset true. */
export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, ' ');
