// A transcript keeps less of a result than a hook gets. These make up for that, so that a replay sees what the hooks would have.
import { numberedRows } from './toolResults';
import { objectOf, objectsOf, stringsOf } from './transcriptRows';

/** The result that a hook would have got. `held` is what the conversation holds of the call's file, with null for a gap. */
export function responseOf(
  tool: string,
  rawInput: unknown,
  logged: unknown,
  text: string,
  held: (string | null)[],
): unknown {
  const input = objectOf(rawInput);
  // A subagent's rows have only the text that the model got.
  const isLogged = typeof logged === 'object' && logged !== null;
  if (tool === 'Edit') {
    const asked = { oldString: input.old_string, replaceAll: input.replace_all === true };
    const response = objectOf(isLogged ? logged : asked);
    return { ...response, originalFile: response.originalFile ?? standInOriginal(held, response.structuredPatch) };
  }
  if (isLogged) return logged;
  if (tool === 'Read') return readResponseOf(input, text, held.length);
  return tool === 'Write' ? { content: input.content } : { stdout: text, mode: input.output_mode, content: text };
}

/** Recent clients log no `originalFile`. It only serves to locate the edit, for which the held lines and the patch will do. */
function standInOriginal(held: (string | null)[], patch: unknown): string {
  const lines = [...held];
  for (const { oldStart, lines: rows } of objectsOf(patch)) {
    const before = stringsOf(rows).filter((row) => /^[ -]/.test(row));
    for (const [offset, row] of before.entries()) {
      const index = Number(oldStart) - 1 + offset;
      if (lines[index] === null) lines[index] = row.slice(1);
    }
  }
  return lines.map((line) => line ?? '\0').join('\n');
}

function readResponseOf(input: Record<string, unknown>, text: string, knownLength: number): unknown {
  const rows = numberedRows(text);
  const startLine = rows[0]?.number ?? 1;
  if (!rows.every(({ number }, index) => number === startLine + index)) return undefined;
  const end = startLine + rows.length - 1;
  const reachedTheEnd = rows.length < (Number(input.limit) || Infinity);
  const totalLines = reachedTheEnd ? end : Math.max(knownLength, end + 1);
  const content = rows.map((row) => row.text).join('\n');
  return { type: 'text', file: { filePath: input.file_path, content, numLines: rows.length, startLine, totalLines } };
}
