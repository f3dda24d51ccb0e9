import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { Refusal } from '../../core/base/errors';
import { claudeConfigFolder } from './settings';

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
const transcriptFolderName = (folder: string): string => folder.replace(/[^a-zA-Z0-9]/g, '-');

/** Those at or below the `given` paths, or with none given, those of the sessions that began in `folder`. */
export function findTranscripts(given: string[], env: Environment, folder: string): string[] {
  const own = join(claudeConfigFolder(env), 'projects', transcriptFolderName(folder));
  const files = (given.length > 0 ? given : [own]).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats && given.length > 0) throw new Refusal('not_found', `${path} does not exist.`);
    if (!stats?.isDirectory()) return stats ? [path] : [];
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
    return names.sort().map((name) => join(path, name));
  });
  if (files.length > 0) return [...new Set(files)];
  const suggestion = 'Run this in a folder where you have used Claude Code, or name the transcripts.';
  throw new Refusal('not_found', `There are no transcripts in ${given.join(', ') || own}.`, suggestion);
}
