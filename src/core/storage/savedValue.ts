import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type * as z from 'zod';
import { throttled } from '../base/emitter';
import { describeError, ignoreMissing } from '../base/errors';
import { makePrivateFolder, replaceFile } from '../base/replaceFile';

const SAVE_DELAY_MS = 1000;

/** For data whose last second nobody would miss: a JSON file that is written lazily and dropped if damaged. */
export function loadJsonOrDiscard<Schema extends z.ZodType>(
  path: string,
  schema: Schema,
  log: (message: string) => void,
) {
  try {
    const text = ignoreMissing(() => readFileSync(path, 'utf8'));
    return text === undefined ? undefined : schema.parse(JSON.parse(text));
  } catch {
    log(`${path} was damaged and starts afresh.`);
    return undefined;
  }
}

export function saveLazily(path: string, value: () => unknown, log: (message: string) => void) {
  return throttled(() => {
    try {
      makePrivateFolder(dirname(path));
      replaceFile(path, JSON.stringify(value()));
    } catch (error) {
      log(`${path} was not saved. ${describeError(error)}`);
    }
  }, SAVE_DELAY_MS);
}
