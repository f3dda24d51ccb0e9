import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { Refusal } from '../../core/base/errors';
import { appendJsonValue, removeJsonValue, replaceJsonValue } from '../../core/settings/jsonEdits';
import { isJsonObject, parseJsonText, valueAt } from '../../core/settings/jsonFile';

export type Path = (string | number)[];

/** How to read and edit one kind of settings file without touching the rest of it. */
export interface Format {
  /** Throws for a file that is not valid. */
  parse: (text: string) => Record<string, unknown>;
  /** After what is there. A last step of 0 adds to a list. */
  add: (text: string, path: Path, value: unknown) => string;
  replace: (text: string, path: Path, value: unknown) => string;
  /** Also takes away what that leaves empty. */
  remove: (text: string, path: Path) => string;
  /** Lays out a file that holds nothing of the user's. */
  tidy: (text: string) => string;
  /** What is left of a file that we made, once our parts are gone. */
  empty: string;
}

export const json: Format = {
  parse(text) {
    const { value, cause } = parseJsonText(text);
    if (cause) throw new Error(cause);
    return value;
  },
  add: appendJsonValue,
  replace: replaceJsonValue,
  remove(text, path) {
    const without = removeJsonValue(text, path);
    const above = path.slice(0, -1);
    const holder = valueAt(parseJsonText(without).value, above);
    const isEmpty = (isJsonObject(holder) || Array.isArray(holder)) && Object.keys(holder).length === 0;
    return above.length > 0 && isEmpty ? json.remove(without, above) : without;
  },
  tidy: (text) => `${JSON.stringify(JSON.parse(text), null, 2)}\n`,
  empty: '{\n}\n',
};

/** Only for a table two levels down, such as `[mcp_servers.oracle]`. */
export const toml: Format = {
  parse: (text) => parseToml(text.replace(/^\uFEFF/, '')),
  add(text, [key = '', name = ''], entry) {
    const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
    const table = toToml({ [key]: { [name]: entry } })
      .trimEnd()
      .replaceAll('\n', lineBreak);
    return `${text}${text ? lineBreak : ''}${table}${lineBreak}`;
  },
  replace: (text, path, value) => toml.add(toml.remove(text, path), path, value),
  /** Each of our tables, with the line break before it, up to its last line that is neither blank nor a comment. */
  remove(text, [key = '', name = '']) {
    const header = String.raw`[ \t]*\[\s*${key}\s*\.\s*"?${name}"?\s*(\.[^\]\n]*)?\].*`;
    const tables = new RegExp(
      String.raw`(^|\r?\n)(?:${header}(?:(?:\s*\n[ \t]*#.*)*\s*\n[ \t]*[^\s[#].*)*(?:\s*\n(?=${header}))?)+(\r?\n)?`,
    );
    const without = text.replace(tables, '');
    if (without === text)
      throw new Refusal('invalid_settings', `"${name}" is not written as a table of its own.`, 'Remove it by hand.');
    const rest = without.length > 0 && text.indexOf(without) !== 0 ? text.replace(tables, '$1') : without;
    // More of them may follow another's table.
    return valueAt(toml.parse(rest), [key, name]) === undefined ? rest : toml.remove(rest, [key, name]);
  },
  tidy: (text) => text,
  empty: '',
};
