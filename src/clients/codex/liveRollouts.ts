import { dirname, join, resolve } from 'node:path';
import { entriesOf } from '../../core/base/paths';
import { localDay } from '../../core/usage/tally';
import type { Transcript } from '../events';
import { startOf } from '../transcriptFiles';
import { readRollout } from './usageReader';

const HEAD_BYTES = 8000;

/** A subagent has a rollout of its own, in the folder of the day on which it began. Its first row names its session or its parent. */
export function rolloutOf(path: string, session: string): Transcript {
  const family = new Set([session]);
  const seen = new Set([path]);
  const found: { agent: string; path: string }[] = [];
  function subagents() {
    const today = resolve(path, '../../../..', ...localDay(new Date()).split('-'));
    for (const folder of new Set([dirname(path), today])) {
      for (const name of entriesOf(folder)
        .map((entry) => entry.name)
        .sort()) {
        const other = join(folder, name);
        const start = name.endsWith('.jsonl') && !seen.has(other) ? startOf(other, HEAD_BYTES) : '';
        const agent = /"id":"([^"]+)"/.exec(start)?.[1];
        if (!agent) continue;
        seen.add(other);
        const above = [...start.matchAll(/"(?:session_id|parent_thread_id)":"([^"]+)"/g)];
        if (agent === session || !above.some(([, id = '']) => family.has(id))) continue;
        family.add(agent);
        found.push({ agent, path: other });
      }
    }
    return found;
  }
  return { path, reader: readRollout, subagents };
}
