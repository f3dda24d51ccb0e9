import { readFileSync } from 'node:fs';
import { ignoreMissing, Refusal } from '../base/errors';
import { replaceFile } from '../base/replaceFile';
import { VERSION } from '../base/version';
import type { StateFolder } from './stateFolder';

/** Raise this with any change to the tables or records that an earlier release could not read. */
export const FORMAT_VERSION = 3;

/** The stored format, if any. Throws for one that we cannot read, having touched nothing. */
export function checkFormat(state: StateFolder): number | undefined {
  const text = ignoreMissing(() => readFileSync(state.format, 'utf8'));
  if (text === undefined) return undefined;
  const format = Number(/"format"\s*:\s*(\d+)/.exec(text)?.[1]);
  if (format <= FORMAT_VERSION) return format;
  if (Number.isNaN(format)) {
    throw new Refusal(
      'unknown_format',
      `${state.format} names no format version.`,
      'Restore it from a backup, or delete it.',
    );
  }
  throw new Refusal(
    'newer_format',
    `${state.root} holds data in format ${format}, which is newer than Agent Oracle ${VERSION} can read (${FORMAT_VERSION}).`,
    'Nothing was changed. Update Agent Oracle.',
  );
}

/** For a file that has a format number of its own. */
export const newerFileRefusal = (path: string): Refusal =>
  new Refusal('newer_format', `${path} is from a newer Agent Oracle.`, 'Nothing was changed. Update Agent Oracle.');

export function stampFormat(state: StateFolder): void {
  if (checkFormat(state) === FORMAT_VERSION) return;
  replaceFile(state.format, `${JSON.stringify({ format: FORMAT_VERSION })}\n`, { durable: true });
}
