import ignore, { type Ignore } from 'ignore';
import { Refusal } from '../base/errors';
import type { Settings } from '../settings/schema';

const KEY_HEADER_BYTES = 64;

const matchers = new WeakMap<string[], Ignore>();

const refusal = (name: string) =>
  new Refusal(
    'secret',
    `${name} looks like it holds secrets.`,
    'Only the user can allow it, in the "secretFiles" setting.',
  );

export function isSecretPath(path: string, { secretFiles }: Settings): boolean {
  let matcher = matchers.get(secretFiles);
  if (!matcher) matchers.set(secretFiles, (matcher = ignore({ allowRelativePaths: true }).add(secretFiles)));
  // Only the last two parts are judged, or a project kept in a folder called ".env" would be secret throughout.
  const tail = path.split(/[\\/]/).filter(Boolean).slice(-2).join('/');
  return tail !== '' && matcher.ignores(tail);
}

export function assertNotSecret(paths: string[], name: string, settings: Settings): void {
  if (paths.some((path) => isSecretPath(path, settings))) throw refusal(name);
}

/** A private key is a secret under any name, unless the user has emptied the setting. */
export const beginsAsKey = (bytes: Buffer, { secretFiles }: Settings): boolean =>
  secretFiles.length > 0 && /^\W*-----BEGIN [A-Z ]*PRIVATE KEY/.test(bytes.toString('latin1', 0, KEY_HEADER_BYTES));

export function assertNoKeyIn(bytes: Buffer, name: string, settings: Settings): void {
  if (beginsAsKey(bytes, settings)) throw refusal(name);
}
