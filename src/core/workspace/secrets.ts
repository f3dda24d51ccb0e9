import ignore, { type Ignore } from 'ignore';
import { lstatSync } from 'node:fs';
import { basename } from 'node:path';
import { errorCode, Refusal } from '../base/errors';
import { unicodeForms } from '../base/text';
import type { Settings } from '../settings/schema';
import { readBytes } from './disk';
import type { ClientFootprint } from './footprint';

const KEY_HEADER_BYTES = 64;

const KEY_HEADER =
  /^\W*(-----BEGIN [A-Z ]*PRIVATE KEY|PuTTY-User-Key-File|type"\s*:\s*"(service_account|authorized_user)")/;

/** With the key's own text after it, which code that only parses keys does not have. */
const KEY_WITHIN = /-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(\s|\\[rn])+[\w+/]{40}/;

const KEY_IN_PATCH = /^.\W*-----BEGIN [A-Z ]*PRIVATE KEY/m;

/** Configuration that projects commit harmlessly, but into which a login may also be written. */
const MAY_HOLD_CREDENTIALS =
  /^(\.npmrc|\.yarnrc(\.yml)?|\.?bunfig\.toml|pip\.(conf|ini)|nuget\.config|gradle\.properties|\.envrc|\.gitconfig|\.my\.cnf|\.terraformrc|\.?mcp\.json)$/i;
const MAY_HOLD_CREDENTIALS_IN_FOLDER = /^(\.git\/config|\.docker\/config\.json|\.m2\/settings\.xml)$/;
/** A larger file is judged by its name alone. */
export const MAX_CONFIGURATION_BYTES = 2 ** 20;
/** A value that is written out. One that begins with `$`, `%`, `{` or `<` stands for a value kept elsewhere. */
const CREDENTIALS = [
  /(token|passw(or)?d|secret|(api|access|secret)[_-]?key|(_|")auth|authident|authorization)["']?(\s+value)?[ \t]*[=:>][ \t]*["']?(?!(bearer )?["']?[$%{<]|true|false|your)[^\s"'<]{4}/i,
  /:\/\/[^\s/:@]{1,200}:[^\s/@$%{][^\s/@]{0,500}@/,
];

const matchers = new WeakMap<string[], WeakMap<string[], Ignore>>();
const NO_PATTERNS: string[] = [];

const refusal = (name: string) =>
  new Refusal(
    'secret',
    `${name} looks like it holds secrets.`,
    'Only the user can allow it, in the "secretFiles" setting.',
  );

type ClientSecrets = Pick<ClientFootprint, 'secretFiles'>;

/** By its name or, for configuration that only may hold a login, by its content. An empty setting turns all of this off. */
export function isSecretPath(
  path: string,
  { secretFiles }: Settings,
  clients?: ClientSecrets,
  bytes?: Buffer,
): boolean {
  const tail = tailOf(path);
  if (tail === '' || secretFiles.length === 0) return false;
  const { ignored, unignored } = matcherFor(secretFiles, clients?.secretFiles ?? NO_PATTERNS).test(tail);
  if (ignored || unignored) return ignored;
  return mayHoldCredentials(path, tail) && holdsCredentials(path, bytes);
}

/** Only the last two parts are judged, or a project kept in a folder called ".env" would be secret throughout. */
const tailOf = (path: string) => path.split(/[\\/]/).filter(Boolean).slice(-2).join('/');

const mayHoldCredentials = (path: string, tail: string) =>
  MAY_HOLD_CREDENTIALS.test(basename(path)) || MAY_HOLD_CREDENTIALS_IN_FOLDER.test(tail);

/** The user's patterns come last, so that they can make exceptions. */
function matcherFor(own: string[], ofClients: string[]): Ignore {
  const forSetting = matchers.get(own) ?? new WeakMap<string[], Ignore>();
  const matcher = forSetting.get(ofClients) ?? ignore({ allowRelativePaths: true }).add([...ofClients, ...own]);
  matchers.set(own, forSetting.set(ofClients, matcher));
  return matcher;
}

function holdsCredentials(path: string, given?: Buffer): boolean {
  try {
    const bytes = given ?? readBytes(path, path, MAX_CONFIGURATION_BYTES).bytes;
    // Without its NULs, UTF-16 reads as well as any other encoding.
    const text = bytes.toString('latin1').replaceAll('\0', '');
    return CREDENTIALS.some((pattern) => pattern.test(text));
  } catch (error) {
    return errorCode(error) === 'too_large';
  }
}

export function assertNotSecret(paths: string[], name: string, settings: Settings, clients?: ClientSecrets): void {
  if (paths.some((path) => isSecretPath(path, settings, clients))) throw refusal(name);
}

/** A private key is a secret under any name, unless the user has emptied the setting. */
export const beginsAsKey = (bytes: Buffer, { secretFiles }: Settings): boolean =>
  secretFiles.length > 0 && KEY_HEADER.test(bytes.toString('latin1', 0, KEY_HEADER_BYTES));

/** For a file that is about to be copied somewhere that its name does not follow it. `given` stands for what is on the disk. */
export function isSecretFile(path: string, settings: Settings, clients?: ClientSecrets, given?: Buffer): boolean {
  if (unicodeForms(path).some((spelling) => isSecretPath(spelling, settings, clients, given))) return true;
  if (given)
    return (
      beginsAsKey(given, settings) || (settings.secretFiles.length > 0 && KEY_WITHIN.test(given.toString('latin1')))
    );
  try {
    return lstatSync(path).isFile() && beginsAsKey(readBytes(path, path, MAX_CONFIGURATION_BYTES).bytes, settings);
  } catch {
    return false; // It has gone, or is too large for a key.
  }
}

/** Tells by an absolute path whether a file must stay out of git. With `bytes`, it is asked of that version of the file. */
export type IsSecret = (path: string, bytes?: Buffer) => boolean;

/** A patch without the files in which it shows a private key or a login, on either side, and how many those are. */
export function withoutSecrets(patch: string, { secretFiles }: Settings): { text: string; withheld: number } {
  const sections = patch.split(/^(?=diff --git )/m);
  const shown = sections.filter(
    (section) => secretFiles.length === 0 || !(KEY_IN_PATCH.test(section) || showsLogin(section)),
  );
  return { text: shown.join(''), withheld: sections.length - shown.length };
}

function showsLogin(section: string): boolean {
  const paths = [...section.matchAll(/^(?:--- "?a|\+\+\+ "?b)\/(.*?)"?\t?$/gm)].map(([, path = '']) => path);
  return (
    paths.some((path) => mayHoldCredentials(path, tailOf(path))) && CREDENTIALS.some((pattern) => pattern.test(section))
  );
}

export function assertNoKeyIn(bytes: Buffer, name: string, settings: Settings): void {
  if (beginsAsKey(bytes, settings)) throw refusal(name);
}
