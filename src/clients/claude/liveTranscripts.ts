import { join } from 'node:path';
import type { StepParser } from '../../core/usage/contextGauge';
import { parseRow, requestOf } from './transcriptRows';

/** Few lines have one of these, and the others need not be parsed. */
const MARKS = ['"usage"', '"compact_boundary"', '"isCompactSummary"'].map((mark) => Buffer.from(mark));

const SENT = /^\{"type":"api-request",.*?"timestamp":"([^"]+)"/;

/** For the transcript of the main conversation or, with `subagent`, of that one. */
export const stepParser =
  (subagent = ''): StepParser =>
  (line) => {
    const sentAt = Date.parse(SENT.exec(line.toString('latin1', 0, 200))?.[1] ?? '');
    if (sentAt) return { isNested: false, sentAt };
    const row = MARKS.some((mark) => line.includes(mark)) ? parseRow(line) : undefined;
    if (!row || !(row.at >= 0)) return undefined;
    const isNested = !subagent && row.agent !== '';
    const request = requestOf(row);
    return request ? { isNested, request } : row.isCompaction ? { isNested, compactedAt: row.at } : undefined;
  };

/** A subagent's hooks name its parent's transcript. */
export const transcriptOf = (sessionTranscript: string, subagent: string) => ({
  path: subagent
    ? join(sessionTranscript.replace(/\.jsonl$/, ''), 'subagents', `agent-${subagent}.jsonl`)
    : sessionTranscript,
  parse: stepParser(subagent),
  hasCacheLifetimes: true,
});
