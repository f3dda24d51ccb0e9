import type { ClientOf } from '../../base/operation';
import { count, formatNumber } from '../../base/text';
import type { Expansion } from '../../workspace/glob';
import { findWorktree } from '../../workspace/worktree';
import type { cacheOperations } from './cacheOperations';

export const MAX_WARMED_FILES = 10_000;
const FILES_PER_CALL = 50;
const MAX_FAILURES_NAMED = 20;

export interface WarmOptions {
  maxFiles: number;
  hub: ClientOf<Pick<typeof cacheOperations, 'warm'>>;
  onProgress: (done: number, total: number) => void;
  isStopped: () => boolean;
}

/** Caches files in small lots, so that the hub serves others in between. */
export async function warm(
  { files: all, failures: refused, complete }: Expansion,
  { maxFiles, hub, onProgress, isStopped }: WarmOptions,
) {
  const files = all.slice(0, maxFiles);
  const failures = refused.map(({ path, refusal }) => ({ path, reason: refusal.code }));
  const totals = { warmed: 0, already_current: 0, tokens_indexed: 0 };
  let done = 0;
  while (done < files.length && !isStopped()) {
    const next = files.slice(done, done + FILES_PER_CALL);
    const otherRoot = next.findIndex(({ root }) => root !== next[0]?.root);
    const lot = otherRoot < 0 ? next : next.slice(0, otherRoot);
    const request = { root: findWorktree(lot[0]?.root ?? ''), paths: lot.map(({ realPath }) => realPath) };
    for (const [index, outcome] of (await hub.call('warm', request)).entries()) {
      if (outcome.status === 'failed') failures.push({ path: lot[index]?.name ?? '', reason: outcome.reason });
      else totals[outcome.status === 'warmed' ? 'warmed' : 'already_current']++;
      if (outcome.status === 'warmed') totals.tokens_indexed += outcome.tokens;
    }
    done += lot.length;
    onProgress(done, files.length);
  }
  for (const { name } of files.slice(done)) failures.push({ path: name, reason: 'timeout' });
  return {
    ...totals,
    skipped: failures.length,
    failures: failures.slice(0, MAX_FAILURES_NAMED),
    ...(all.length > maxFiles && { truncated: true, files_over_limit: all.length - maxFiles }),
    ...((done < files.length || !complete) && { incomplete: true }),
  };
}

export function renderWarm(result: Awaited<ReturnType<typeof warm>>): string {
  const { warmed, already_current, skipped, tokens_indexed, failures, files_over_limit, incomplete } = result;
  return [
    `Cached ${count(warmed, 'file')} (${formatNumber(tokens_indexed)} tokens); ${already_current} already current, ${skipped} skipped.`,
    ...failures.map(({ path, reason }) => `${path}: ${reason}`),
    ...(files_over_limit ? [`${count(files_over_limit, 'more file')} past max_files left out.`] : []),
    ...(incomplete ? ['Stopped early. Call it again to go on.'] : []),
  ].join('\n');
}
