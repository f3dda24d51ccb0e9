import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { orStringified, parseInput } from '../../core/base/operation';
import { abbreviate, count, oneLine } from '../../core/base/text';
import { changeFile, changeOptions, noteChange, targetOf } from '../../core/cache/edits/changeFile';
import { toLf } from '../../core/cache/edits/lineEndings';
import { explainMismatch } from '../../core/cache/edits/nearest';
import { findMatches, listLines, type TextEdit } from '../../core/cache/edits/textEdits';
import { fileTool } from './families';
import { fromEditEntries } from './translations';

const path = z.string().min(1);
const lineNumber = z.int().min(1);

const write = fileTool({
  name: 'write',
  group: 'files',
  description: 'Create, replace or append to a file. Refused if known_hash is out of date.',
  details: 'An existing file keeps its mode, encoding, BOM and line endings. Up to 10 MiB.',
  input: z.object({
    path,
    content: z.string(),
    append: z.boolean().default(false),
    create_parents: z.boolean().default(true),
    ...changeOptions.shape,
  }),
  effect: 'changesFiles',
  run: (context, { content, append, create_parents, ...options }) =>
    changeFile(context, options, { kind: 'write', content, append, createParents: create_parents }, ({ existed }) => {
      const verb = existed ? 'update' : 'create';
      const status = options.dry_run ? `would_${verb}` : `${verb}d`;
      return { text: `${status}.`, data: { status } };
    }),
});

const edit = fileTool({
  name: 'edit',
  group: 'files',
  description: 'Replace old_string (exact, unique), or lines start_line to end_line, or old_string within them.',
  details: 'Text typed with LF matches a CRLF file. With lines, an out-of-date `known_hash` is refused.',
  input: z.object({
    path,
    old_string: z.string().optional(),
    new_string: z.string().default(''),
    replace_all: z.boolean().default(false),
    start_line: lineNumber.optional(),
    end_line: lineNumber.optional(),
    ...changeOptions.shape,
  }),
  effect: 'changesFiles',
  run(context, { old_string, new_string, replace_all, start_line, end_line, ...options }) {
    const edits = [
      { old: old_string, new: new_string, replaceAll: replace_all, startLine: start_line, endLine: end_line },
    ];
    return changeFile(context, options, { kind: 'edits', edits }, ({ failures: [failure], lines, changed }) => {
      if (failure) throw new Refusal(failure.code, failure.message, failure.suggestion);
      const status = options.dry_run ? 'would_edit' : 'edited';
      const where = `${lines.length > 1 ? `${lines.length} places, ` : ''}line ${listLines(lines)}`;
      return {
        text: `${status} ${where}${changed ? '' : ', to the same text'}.`,
        data: { status, replaced: lines.length, line_numbers: lines },
      };
    });
  },
});

const text = z.string().nullish();
const line = z.preprocess((value) => (value === 0 ? undefined : value), lineNumber.nullish());
const entrySchema = z.union(
  [
    z
      .tuple([text, z.string(), line.optional(), line.optional()])
      .transform(([old, typed, start, end]) => ({ old, typed, start, end })),
    z
      .strictObject({ old: text, new: z.string(), start_line: line, end_line: line })
      .transform((entry) => ({ old: entry.old, typed: entry.new, start: entry.start_line, end: entry.end_line })),
  ],
  'must be [old, new], [old, new, start, end] or {old, new, start_line, end_line}',
);

function parseEdits(edits: unknown[]): TextEdit[] {
  const entries = parseInput(z.object({ edits: z.array(entrySchema) }), { edits }).edits;
  return entries.map(({ old, typed, start, end }) => ({
    old: old || undefined,
    new: typed,
    startLine: start ?? undefined,
    endLine: end ?? undefined,
  }));
}

const batchEdit = fileTool({
  name: 'batch_edit',
  group: 'files',
  description: 'Several edits to one file, each {old,new,start_line?,end_line?}. Lines are those before the batch.',
  details:
    'An entry may also be `[old, new]`, `[old, new, start, end]` or `[null, new, start, end]`. One that is missing, ambiguous or ' +
    'overlaps an earlier one fails; the others are applied, in one write.',
  input: z.object({
    path,
    edits: orStringified(
      z
        .array(z.unknown().meta({ type: 'object' }))
        .min(1)
        .max(50),
    ),
    ...changeOptions.shape,
  }),
  translate: fromEditEntries,
  effect: 'changesFiles',
  run(context, { edits: given, ...options }) {
    const edits = parseEdits(given);
    return changeFile(context, options, { kind: 'edits', edits }, (outcome) => {
      const failures = outcome.failures.map(({ index, message, suggestion }) => ({
        index,
        old: edits[index]?.old ?? null,
        error: `${message} ${suggestion}`.trim(),
      }));
      const succeeded = edits.length - failures.length;
      const done = failures.length > 0 ? 'partial' : 'edited';
      const status = !outcome.changed
        ? 'no_changes'
        : options.dry_run
          ? `would_${done.replace('edited', 'edit')}`
          : done;
      const lines = [
        ...failures.map(({ index, error }) => `Edit ${index + 1} failed: ${error}`),
        `${status}: ${succeeded} of ${edits.length} applied.`,
      ];
      return {
        text: lines.join('\n'),
        data: { status, succeeded, failed: failures.length, failures },
        isError: succeeded === 0 || undefined,
      };
    });
  },
});

const SNIPPETS = 5;
const SNIPPET_CHARS = 120;

const editPreview = fileTool({
  name: 'edit_preview',
  group: 'files',
  description: 'Where old_string matches. Changes nothing.',
  input: z.object({ path, old_string: z.string().min(1) }),
  effect: 'reads',
  run({ access, reader }, input) {
    const target = access.locate(input.path);
    const content = reader.current(target).text;
    if (content === undefined) throw new Refusal('binary', `${target.name} is a binary file.`);
    const matches = findMatches(content, input.old_string);
    const context = matches.slice(0, SNIPPETS).map(({ from, line }) => {
      const start = Math.max(content.lastIndexOf('\n', from - 1) + 1, from - 40);
      return {
        line,
        snippet: abbreviate(oneLine(content.slice(start, start + 400).replace(/(?<=\S.*)\n[^]*/, '')), SNIPPET_CHARS),
      };
    });
    const line_numbers = matches.map((match) => match.line);
    const summary =
      matches.length > 0
        ? `${count(matches.length, 'match', 'matches')}, at line ${listLines(line_numbers)}`
        : `No match. ${explainMismatch(toLf(content), toLf(input.old_string))}`;
    const text = [summary, ...context.map(({ line, snippet }) => `${line}:${snippet}`)].join('\n');
    return {
      text,
      data: { path: target.name, found: matches.length > 0, match_count: matches.length, line_numbers, context },
    };
  },
});

const remove = fileTool({
  name: 'delete',
  group: 'files',
  description: 'Delete one file or symlink.',
  details: 'A link is deleted, not its target. A path that does not exist is no error.',
  input: z.object({ path, dry_run: z.boolean().default(false) }),
  effect: 'changesFiles',
  async run(context, input) {
    const target = context.access.locate(input.path, 'change', true);
    const { existed } = await context.hub.call('deleteFile', { ...targetOf(target), dryRun: input.dry_run });
    if (existed && !input.dry_run) noteChange(context, target);
    const status = !existed ? 'not_found' : input.dry_run ? 'would_delete' : 'deleted';
    return { text: `${status}.`, data: { path: target.name, status, dry_run: input.dry_run || undefined } };
  },
});

export const changingTools = [write, edit, batchEdit, editPreview, remove];
