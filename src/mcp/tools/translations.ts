// Arguments that mean the same as ours, but in another form. Whatever does not fit is left for the dispatcher to name.
import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { orStringified, parseInput, splitCommaList } from '../../core/base/operation';
import { MAX_CONTEXT_LINES } from '../../core/cache/search/grep';
import { isJsonObject } from '../../core/settings/jsonFile';
import { meantBy } from '../arguments';
import type { Arguments } from '../tool';

/** `start_line` and `end_line`, as `edit` has them. */
export function fromLineNumbers(given: Arguments): Arguments {
  const { start_line, startLine, end_line, endLine, ...rest } = given;
  const start = Number(start_line ?? startLine ?? 0);
  const end = Number(end_line ?? endLine ?? 0);
  if (!(start >= 0 && end >= -1) || (start > 0 && rest.offset) || (end > 0 && rest.limit)) return given;
  const first = start || Number(rest.offset) || 1;
  if (end > 0 && end < first) throw new Refusal('invalid_argument', `end_line ${end} comes before line ${first}.`);
  return { ...rest, ...(start > 0 && { offset: start }), ...(end > 0 && { limit: end - first + 1 }) };
}

const OUTPUT_MODES: Record<string, string> = { content: 'matches', files_with_matches: 'paths', count: 'count' };

/** ripgrep's names for the usual types of file. */
const EXTENSIONS_OF_TYPE = new Map(
  Object.entries({
    js: 'js,jsx,mjs,cjs,vue',
    ts: 'ts,tsx,mts,cts',
    py: 'py,pyi',
    go: 'go',
    rust: 'rs',
    java: 'java',
    c: 'c,h',
    cpp: 'cpp,cc,cxx,hpp,hh,hxx,h',
    cs: 'cs',
    ruby: 'rb',
    php: 'php',
    md: 'md,mdx,markdown',
    json: 'json',
    yaml: 'yaml,yml',
  }),
);

/** ripgrep's flags, as the clients' own search tools take them. */
export function fromRipgrepFlags(given: Arguments): Arguments {
  const rest = { ...given };
  const take = (...names: string[]) =>
    names.flatMap((name) => {
      const value = rest[name];
      rest[name] = undefined;
      return value === undefined || value === '' ? [] : [value];
    });
  const isOn = (value: unknown) => value === true || value === 'true';
  take('-n', 'line_numbers'); // Lines are always numbered.
  if (take('-i', 'ignore_case', 'ignoreCase', 'case_insensitive').some(isOn)) rest.case_sensitive = false;
  if (take('-F', 'literal').some(isOn)) rest.fixed_string = true;
  const around = take('-A', '-B', '-C').map(Number);
  if (around.length > 0) rest.context_lines = Math.max(...around, Number(rest.context_lines ?? 0));
  if (around.some((lines) => lines > MAX_CONTEXT_LINES))
    Object.assign(rest, { context_lines: MAX_CONTEXT_LINES, [`for over ${MAX_CONTEXT_LINES} lines of context`]: true });
  const [mode] = take('output_mode');
  if (typeof mode === 'string') rest.output = OUTPUT_MODES[mode] ?? mode;
  const globs = take('glob')
    .flat()
    .flatMap((list) => splitCommaList(parseInput(z.string(), list).replace(/\s+/g, ',')));
  for (const glob of globs) {
    const name = glob.startsWith('!') ? 'exclude' : 'include';
    rest[name] = [rest[name] ?? [], glob].flat();
  }
  const extensions = EXTENSIONS_OF_TYPE.get(String(rest.type))?.split(',');
  if (extensions && !rest.include)
    Object.assign(rest, { type: undefined, include: extensions.map((each) => `*.${each}`) });
  return rest;
}

/** `checks` are commands, each an item that is ticked only by passing. */
export function fromChecks({ checks, check, ...rest }: Arguments): Arguments {
  const commands = [checks, check].flatMap(listOf);
  const items = commands.map((command) => (typeof command === 'string' ? { text: command, command } : command));
  return fromItems({ ...rest, checklist: [...listOf(rest.checklist), ...items] });
}

/** A checklist whose items may have other names for their fields. */
export function fromItems(rest: Arguments): Arguments {
  const strays: Arguments = {};
  const checklist = listOf(rest.checklist).map((item) => {
    if (!isJsonObject(item)) return item;
    const { command, text = command, folder, ...others } = respelled(item, ['text', 'command', 'folder']);
    for (const [key, value] of Object.entries(others)) strays[`checklist.${key}`] = value;
    return { text, command: command || undefined, folder: folder || undefined };
  });
  // Some models fill every argument, and an empty list must not clear a checklist.
  return { ...rest, ...strays, checklist: checklist.length > 0 ? checklist : undefined };
}

export function fromDiffFlag({ diff, ...rest }: Arguments): Arguments {
  const flag = z.stringbool().safeParse(typeof diff === 'boolean' ? String(diff) : diff).data;
  return { ...rest, diff: flag === undefined ? diff : flag ? 'all' : undefined };
}

/** The entries of `batch_edit`, with the names that `edit` has. */
export function fromEditEntries({ edits, ...rest }: Arguments): Arguments {
  const strays: Arguments = {};
  const entries = listOf(edits).map((entry) => {
    if (!isJsonObject(entry)) return entry;
    const {
      old,
      new: typed,
      start_line,
      end_line,
      ...others
    } = respelled(entry, ['old', 'new', 'start_line', 'end_line']);
    for (const [key, value] of Object.entries(others)) if (value !== false) strays[`edits.${key}`] = value;
    return { old, new: typed, start_line, end_line };
  });
  return { ...rest, ...strays, edits: edits === undefined ? undefined : entries };
}

const listOf = (value: unknown): unknown[] =>
  value === undefined || value === '' ? [] : [orStringified(z.unknown()).parse(value)].flat();

function respelled(entry: Arguments, known: string[]): Arguments {
  const nameOf = (key: string) => {
    const meant = meantBy(key, known);
    return meant && !(meant in entry) ? meant : key;
  };
  return Object.fromEntries(Object.entries(entry).map(([key, value]) => [nameOf(key), value]));
}
