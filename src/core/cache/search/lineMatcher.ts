import { asRefusal, Refusal } from '../../base/errors';
import { groupBy } from '../../base/groupBy';
import { readHead } from '../../base/readLines';
import { isAscii, unicodeForms } from '../../base/text';
import { timeSlicer } from '../../base/timeSlicer';
import type { Settings } from '../../settings/schema';
import { readBytes } from '../../workspace/disk';
import { decode, HEAD_BYTES, sniff, webNameOf } from '../../workspace/encoding';
import type { Scope } from '../../workspace/glob';
import {
  FILES_PER_RUN,
  ripgrep,
  ripgrepFolders,
  troubleOf,
  type RipgrepOptions,
  type RipgrepRun,
} from '../../workspace/ripgrep';
import { beginsAsKey } from '../../workspace/secrets';

export interface Pattern {
  pattern: string;
  fixed_string: boolean;
  case_sensitive: boolean;
  multiline: boolean;
}

export interface MatchingFile {
  path: string;
  hits: number;
  /** What ripgrep must be told to decode it as `read` does. */
  encoding: string;
}

const MAX_LINE_LENGTH = 300;
/** How much of a long line is shown before its match. */
const LEAD = 100;
/** By its byte order mark, else as UTF-8. */
const AUTO = 'auto';
/** A byte that UTF-8 has only after, or only before, another one above 127. */
const NOT_UTF8 = String.raw`(?-u)(^|[\x00-\x7F])[\x80-\xBF]|[\xC0-\xFF]([\x00-\x7F\xC0-\xFF]|$)`;

/**
 * Finds one pattern with ripgrep: first which files match, and then the lines of those that are shown. In between, each file is
 * judged by the rules of `read`, since ripgrep has other ideas of what is binary and of when a byte order mark counts.
 */
export class LineMatcher {
  /** The files that match and are binary. */
  readonly binaries: string[] = [];
  private readonly runs: RipgrepRun[] = [];
  private readonly slicer = timeSlicer();
  private readonly args: string[];
  private readonly configured: string;

  constructor(
    private readonly pattern: Pattern,
    private readonly settings: Settings,
    private readonly options: RipgrepOptions,
  ) {
    this.args = argumentsFor(pattern);
    this.configured = webNameOf(settings.encoding) ?? AUTO;
  }

  /** Why not everything was searched. */
  get trouble(): string | undefined {
    return troubleOf(this.runs);
  }

  /** The text files that match, sorted. */
  async findFiles(scope: Scope, flags: string[]): Promise<MatchingFile[]> {
    const files = await this.count(scope, [...flags, ...this.args]);
    if (!this.pattern.multiline) return files;
    // Across lines ripgrep counts matches, and all else here counts the lines that are shown.
    const rows = await this.findRows(files, 0, Number.MAX_SAFE_INTEGER);
    return files.map((file) => ({ ...file, hits: rows.get(file.path)?.length ?? file.hits }));
  }

  /** Files whose bytes are not the UTF-8 that they are taken for, where that could hide a match. */
  async findMisread(scope: Scope, flags: string[]): Promise<string[]> {
    if (isAscii(this.pattern.pattern) || this.configured !== AUTO) return [];
    const files = await this.count(scope, [...flags, '--max-count=1', `--regexp=${NOT_UTF8}`]);
    return files.map(({ path }) => path);
  }

  /** Each file's rows, by its path: `12:text` for a hit and `13-text` for context. */
  async findRows(files: MatchingFile[], contextLines: number, maxHits: number): Promise<Map<string, string[]>> {
    const args = [
      '--text',
      '--with-filename',
      '--heading',
      '--line-number',
      '--column',
      `--max-count=${maxHits}`,
      `--context=${contextLines}`,
      '--no-context-separator',
      `--max-columns=${MAX_LINE_LENGTH}`,
      '--max-columns-preview',
      ...this.args,
    ];
    const rows = new Map<string, string[]>();
    for (const [encoding, alike] of groupBy(files, (file) => file.encoding)) {
      const paths = alike.map(({ path }) => path);
      while (paths.length > 0) {
        const run = await ripgrep([...args, `--encoding=${encoding}`], paths.splice(0, FILES_PER_RUN), this.options);
        this.runs.push(run);
        for (const [path, text] of recordsOf(run.stdout, /\n\r?\n/g)) {
          rows.set(path, this.showMatches(path, text.replace(/\r?\n?$/, '').split(/\r?\n/)));
          if (this.slicer.isDue()) await this.slicer.rest();
        }
      }
    }
    return rows;
  }

  private async count({ targets, includes }: Scope, args: string[]): Promise<MatchingFile[]> {
    const files = new Map<string, MatchingFile>();
    for (const encoding of new Set([this.configured, AUTO])) {
      const counting = ['--count', '--with-filename', '--binary', `--encoding=${encoding}`];
      for (const run of await ripgrepFolders([...counting, ...args], targets, this.options)) {
        assertUnderstood(run, this.settings);
        this.runs.push(run);
        for (const [path, hits] of recordsOf(run.stdout, /\n/g)) {
          if (includes(path) && this.encodingOf(path) === encoding)
            files.set(path, { path, hits: Number(hits), encoding });
          if (this.slicer.isDue()) await this.slicer.rest();
        }
      }
    }
    return [...files.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  }

  /** Undefined for a file that `read` would not show. */
  private encodingOf(path: string): string | undefined {
    try {
      const head = readHead(path, HEAD_BYTES);
      if (beginsAsKey(head, this.settings)) return undefined;
      const form = sniff(head, this.settings.encoding);
      if (!form) this.binaries.push(path);
      return form && (form.bom ? AUTO : this.configured);
    } catch (error) {
      this.runs.push({ stdout: '', stderr: '', trouble: asRefusal(error).message });
      return undefined;
    }
  }

  /** Takes the column off each hit. ripgrep shows only the start of a long line, so a match beyond that is cut from the file. */
  private showMatches(path: string, rows: string[]): string[] {
    let lines: string[] | undefined;
    return rows.map((row) => {
      const [, number, column, shown = ''] = /^(\d+):(\d+):(.*)$/s.exec(row) ?? [];
      if (number === undefined) return row;
      const offset = Number(column) - 1;
      if (offset < MAX_LINE_LENGTH - LEAD || !/ \[\.\.\. [\w ]+\]$/.test(shown)) return `${number}:${shown}`;
      const line = (lines ??= this.linesOf(path))[Number(number) - 1];
      return `${number}:${line === undefined ? `${shown} [the match is at byte ${offset + 1}]` : excerpt(line, offset)}`;
    });
  }

  /** None for a file that is too large to read, or not valid text. */
  private linesOf(path: string): string[] {
    try {
      return decode(readBytes(path, path).bytes, this.settings.encoding, path)?.text.split(/\r?\n/) ?? [];
    } catch (error) {
      if (error instanceof Refusal) return [];
      throw error;
    }
  }
}

function argumentsFor({ pattern, fixed_string, case_sensitive, multiline }: Pattern): string[] {
  if (!fixed_string && /\((\?:)?(\\?.|\[[^\]]*\])[*+]\)[*+]/.test(pattern.replace(/\\[()]/g, 'x'))) {
    throw new Refusal('invalid_pattern', 'pattern repeats a repeat, as (a+)+ does.', 'Drop one of the two.');
  }
  // In a class or before a repeat, a letter that is taken apart would mean something else.
  const forms = fixed_string || !/\[[^\]]*\P{ASCII}|\P{ASCII}[?*+{]/u.test(pattern) ? unicodeForms(pattern) : [pattern];
  return [
    '--crlf',
    '--engine=auto',
    ...(fixed_string ? ['--fixed-strings'] : []),
    ...(case_sensitive ? [] : ['--ignore-case']),
    ...(multiline ? ['--multiline', '--multiline-dotall'] : []),
    ...(multiline ? forms.flatMap((form) => withEitherLineEnd(form, fixed_string)) : forms).map(
      (form) => `--regexp=${form.replaceAll('\0', '\\x00')}`,
    ),
  ];
}

/** A line break in a pattern is meant for CRLF too. One in a class stays as it is. */
const withEitherLineEnd = (pattern: string, isFixed: boolean): string[] =>
  isFixed
    ? [...new Set([pattern, pattern.replace(/\r?\n/g, '\r\n')])]
    : [
        pattern.replace(/\[(?:\\.|[^\]\\])*\]|\\.|\n/gs, (part) =>
          part === '\\n' || part === '\n' ? '(?:\\r?\\n)' : part,
        ),
      ];

function assertUnderstood({ stdout, stderr, trouble }: RipgrepRun, settings: Settings): void {
  // Any other error starts with the absolute path of a file.
  if (!trouble || stdout || /^rg: (\/|\\\\|[A-Z]:)/i.test(stderr)) return;
  if (stderr.includes('--encoding')) {
    const message = `ripgrep does not know "${settings.encoding}", the "encoding" setting.`;
    throw new Refusal('encoding', message, 'Use search instead.');
  }
  if (/regex|pattern|not allowed/i.test(stderr)) {
    const cause = /^\s*error: (.*)/m.exec(stderr)?.[1] ?? stderr.replace(/^rg: /, '').split('\n', 1).join('');
    throw new Refusal('invalid_pattern', `pattern cannot be used: ${cause}.`, 'For plain text, set fixed_string.');
  }
}

/** Each file with what ripgrep says of it. A file's name may hold anything but a NUL. */
function* recordsOf(stdout: string, terminator: RegExp): Generator<[string, string]> {
  for (let at = 0, nul = stdout.indexOf('\0'); nul >= 0; nul = stdout.indexOf('\0', at)) {
    terminator.lastIndex = nul;
    const end = terminator.exec(stdout);
    yield [stdout.slice(at, nul), stdout.slice(nul + 1, end?.index)];
    at = end ? terminator.lastIndex : stdout.length;
  }
}

/** The part of a line around a match that starts `offset` bytes of UTF-8 into it. */
function excerpt(line: string, offset: number): string {
  const match = Buffer.from(line.slice(0, offset)).toString('utf8', 0, offset).length;
  const start = Math.max(0, match - LEAD);
  const end = start + MAX_LINE_LENGTH;
  const whole = line.slice(start, end).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, '');
  return `${start > 0 ? '…' : ''}${whole}${end < line.length ? '…' : ''}`;
}
