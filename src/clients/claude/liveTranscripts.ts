import { basename, join } from 'node:path';
import type { StepParser } from '../../core/usage/contextGauge';
import type { Transcript } from '../events';
import { transcriptsIn } from '../transcriptFiles';
import { parseRow, requestOf } from './transcriptRows';
import { readUsage } from './usageReader';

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
export function transcriptOf(sessionTranscript: string, subagent: string): Transcript {
  const folder = join(sessionTranscript.replace(/\.jsonl$/, ''), 'subagents');
  const subagents = () =>
    transcriptsIn(folder, []).flatMap((path) => {
      const agent = /^agent-(.+)\.jsonl$/.exec(basename(path))?.[1];
      return agent ? { agent, path } : [];
    });
  return {
    path: subagent ? join(folder, `agent-${subagent}.jsonl`) : sessionTranscript,
    reader: readUsage,
    parse: stepParser(subagent),
    omitsCompactions: true,
    subagents: subagent ? undefined : subagents,
  };
}
