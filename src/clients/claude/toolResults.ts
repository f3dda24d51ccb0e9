import * as z from 'zod';
import { resolveGiven } from '../../core/base/paths';
import type { FileEvent } from '../../core/cache/heldLines/deliveryTracker';
import type { Excerpt } from '../../core/cache/heldLines/heldFile';

const FILE_TOOLS = ['Read', 'Edit', 'Write'];

const optionalCount = z.coerce.number().optional();
const fileInput = z.object({
  file_path: z.string(),
  offset: optionalCount,
  limit: optionalCount,
  new_string: z.string().optional(),
});

// Strict, because a field that we have never seen may change what the text means.
const readResponse = z.strictObject({
  type: z.literal('text'),
  file: z.strictObject({
    filePath: z.string(),
    content: z.string().min(1),
    numLines: z.number(),
    startLine: z.number().min(1),
    totalLines: z.number(),
    truncatedByTokenCap: z.boolean().optional(),
  }),
});

const unset = z.literal(false).optional();
const madeAsAsked = { userModified: unset, staged: unset };
// `contentNotInModelContext` is set after a Read of only some lines, and an edit never adds to what is held of the rest.
const editResponse = z.object({
  ...madeAsAsked,
  oldString: z.string(),
  originalFile: z.string(),
  replaceAll: z.boolean().default(false),
});
const writeResponse = z.object({ ...madeAsAsked, contentNotInModelContext: unset, content: z.string() });

/** As Read would show it: no BOM, and LF for CRLF. */
const asRead = (text: string) => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** The arguments of a file tool, with the path made absolute. */
export function parseFileCall(tool: string, rawInput: unknown, cwd: string) {
  const input = FILE_TOOLS.includes(tool) ? fileInput.safeParse(rawInput).data : undefined;
  return input && { ...input, path: resolveGiven(cwd, input.file_path) };
}

export function parseFileEvent(tool: string, rawInput: unknown, response: unknown, cwd: string): FileEvent | undefined {
  const input = parseFileCall(tool, rawInput, cwd);
  if (!input) return undefined;
  const { path, offset, limit } = input;

  const file = tool === 'Read' ? readResponse.safeParse(response).data?.file : undefined;
  const lines = file?.content.split('\n');
  if (file && lines?.length === file.numLines) {
    const read = { path, offset, limit, excerpt: { start: file.startLine, lines, totalLines: file.totalLines } };
    const respond = (shown: Excerpt) => ({
      type: 'text',
      file: { ...file, content: shown.lines.join('\n'), numLines: shown.lines.length, startLine: shown.start },
    });
    // The client adds a note on where a partial page ends, which a replacement would make untrue.
    return { kind: 'read', path, read, replaceable: !file.truncatedByTokenCap, respond, shows: showsExactly };
  }

  const edited = tool === 'Edit' ? editResponse.safeParse(response).data : undefined;
  if (edited && input.new_string !== undefined) {
    const { originalFile, oldString, replaceAll } = edited;
    const edit = {
      original: asRead(originalFile),
      oldText: asRead(oldString),
      newText: asRead(input.new_string),
      replaceAll,
    };
    return { kind: 'edit', path, edit };
  }

  const written = tool === 'Write' ? writeResponse.safeParse(response).data : undefined;
  return written ? { kind: 'write', path, text: asRead(written.content) } : { kind: 'unknown', path };
}

/** Whether a rendered Read result is exactly these numbered lines, apart from notes that the client put around them. */
function showsExactly(rendered: string, { start, lines }: Excerpt): boolean {
  const rows = numberedRows(rendered);
  return (
    rows.length === lines.length && rows.every(({ number, text }, at) => number === start + at && text === lines[at])
  );
}

export const numberedRows = (rendered: string): { number: number; text: string }[] =>
  rendered.split('\n').flatMap((row) => {
    const [, number, text = ''] = /^ *(\d+)[\t→](.*)$/s.exec(row) ?? [];
    return number ? [{ number: Number(number), text }] : [];
  });
