import * as z from 'zod';

/** What a row of a Claude Code transcript means to a replay. */
export type TranscriptEvent =
  | { kind: 'compaction' }
  /** The model spoke. Rows with one `turn` are one message, and its calls are one batch. */
  | { kind: 'turn'; turn?: string; calls: { id: string; tool: string; input: unknown }[] }
  | { kind: 'result'; id: string; response: unknown; isError: boolean };

const blockSchema = z.object({
  type: z.string(),
  id: z.string().default(''),
  name: z.string().default(''),
  input: z.unknown().optional(),
  tool_use_id: z.string().default(''),
  is_error: z.boolean().nullish(),
});

const rowSchema = z.object({
  type: z.string(),
  subtype: z.string().optional(),
  sessionId: z.string().optional(),
  agentId: z.string().optional(),
  isSidechain: z.boolean().optional(),
  isCompactSummary: z.boolean().optional(),
  cwd: z.string().default('/'),
  timestamp: z.string().default(''),
  toolUseResult: z.unknown().optional(),
  message: z
    .object({ id: z.string().optional(), content: z.array(blockSchema).catch([]) })
    .optional()
    .catch(undefined),
});

/** Undefined for a line that is no transcript row. */
export function parseTranscriptLine(line: string) {
  let row;
  try {
    row = rowSchema.parse(JSON.parse(line.trim()));
  } catch {
    return undefined;
  }
  const agent = row.agentId ?? (row.isSidechain ? 'subagent' : '');
  return { session: row.sessionId, agent, cwd: row.cwd, at: Date.parse(row.timestamp), event: eventOf(row) };
}

function eventOf(row: z.output<typeof rowSchema>): TranscriptEvent | undefined {
  if (row.isCompactSummary || row.subtype?.endsWith('compact_boundary')) return { kind: 'compaction' };
  const blocks = row.message?.content ?? [];
  if (row.type === 'assistant') {
    const calls = blocks
      .filter(({ type }) => type === 'tool_use')
      .map(({ id, name, input }) => ({ id, tool: name, input }));
    return { kind: 'turn', turn: row.message?.id, calls };
  }
  const result = blocks.find(({ type }) => type === 'tool_result');
  return (
    result && { kind: 'result', id: result.tool_use_id, response: row.toolUseResult, isError: result.is_error === true }
  );
}

/** Where Claude Code keeps the transcripts of sessions started in `folder`, below its `projects` folder. */
export const transcriptFolderName = (folder: string): string => folder.replace(/[^a-zA-Z0-9]/g, '-');
