import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { Refusal } from '../base/errors';
import { appendJsonValue, jsonSourceAt, removeJsonValue, replaceJsonValue, restoreJsonSource } from './jsonEdits';
import { parseJsonText, valueAt, type JsonObject } from './jsonFile';

export type Path = (string | number)[];

/** How to read and edit one kind of settings file without touching the rest of it. */
export interface Format {
  /** Throws for a file that is not valid. */
  parse: (text: string) => JsonObject;
  /** After what is there. A last step of 0 adds to a list. */
  add: (text: string, path: Path, value: unknown) => string;
  replace: (text: string, path: Path, value: unknown) => string;
  remove: (text: string, path: Path) => string;
  /** The value as it is spelled. */
  sourceAt: (text: string, path: Path) => string | undefined;
  /** Replaces a value so that `restore`, given its source, brings back the same text. */
  displace: (text: string, path: Path, value: unknown) => string;
  restore: (text: string, path: Path, source: string) => string;
}

export const json: Format = {
  parse(text) {
    const { value, cause } = parseJsonText(text);
    if (cause) throw new Error(cause);
    return value;
  },
  add: appendJsonValue,
  replace: replaceJsonValue,
  remove: removeJsonValue,
  sourceAt: jsonSourceAt,
  displace: replaceJsonValue,
  restore: restoreJsonSource,
};

/** A table's parts may lie all over its file, so one that is displaced stays where it is, as comments. */
const DISPLACED = '# Until Agent Oracle is removed: ';

/** Each run of a table and those below it, with the line break before it, up to its last line that is neither blank nor a comment. */
function tablesAt(path: Path, flags = ''): RegExp {
  const names = path.map((name) => `["']?${name}["']?`).join(String.raw`\s*\.\s*`);
  const header = String.raw`[ \t]*\[\s*${names}\s*(?:\.[^\]\n]*)?\].*`;
  const body = String.raw`(?:(?:\s*\n[ \t]*#.*)*\s*\n[ \t]*[^\s[#].*)*`;
  return new RegExp(String.raw`(^|\r?\n)((?:${header}${body}(?:\s*\n(?=${header}))?)+)(\r?\n|)`, flags);
}

function assertGone(text: string, path: Path): string {
  if (valueAt(toml.parse(text), path) === undefined) return text;
  throw new Refusal('invalid_settings', `"${path.at(-1)}" is not written as a table of its own.`, 'Remove it by hand.');
}

/** It edits only whole tables, such as `[mcp_servers.oracle]`. */
export const toml: Format = {
  // As plain objects, which the parser's are not.
  parse: (text) => JSON.parse(JSON.stringify(parseToml(text))) as JsonObject,
  add(text, path, value) {
    const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
    const table = toToml(path.reduceRight((inner, name) => ({ [name]: inner }), value));
    return `${text}${text ? lineBreak : ''}${table.trimEnd().replaceAll('\n', lineBreak)}${lineBreak}`;
  },
  replace: (text, path, value) => toml.add(toml.remove(text, path), path, value),
  remove(text, path) {
    const found = tablesAt(path).exec(text);
    if (!found) return assertGone(text, path);
    const [before, after] = [text.slice(0, found.index), text.slice(found.index + found[0].length)];
    return toml.remove(before + (after && !before.endsWith('\n') ? (found[1] ?? '') : '') + after, path);
  },
  sourceAt: (text, path) => text.match(tablesAt(path, 'g'))?.join(''),
  displace(text, path, value) {
    const commented = text.replace(
      tablesAt(path, 'g'),
      (_, before: string, tables: string, after: string) => before + tables.replace(/^(?=.)/gm, DISPLACED) + after,
    );
    return toml.add(assertGone(commented, path), path, value);
  },
  restore: (text, path) => toml.remove(text, path).replaceAll(DISPLACED, ''),
};

export const formatOf = (file: string): Format => (file.endsWith('.toml') ? toml : json);
