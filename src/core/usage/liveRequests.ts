import type { TranscriptUsage } from './history';
import { cacheLifetimeAfter, contextOf, isSequence, NO_USAGE, SOURCES, type ApiRequest } from './requests';
import { estimateTokensOfBytes } from './tokens';

/** What to charge for a transcript that is still being written. Each request has an id by which its copies are known. */
export function liveRequests(
  { conversations }: Pick<TranscriptUsage, 'conversations'>,
  omitsCompactions = false,
): ApiRequest[] {
  return conversations.flatMap((conversation) => {
    const { requests, forkedFrom } = conversation;
    // Without an id, a fork's request may be one that its origin has paid for.
    const own = forkedFrom ? requests.filter(({ hasNoId }) => !hasNoId) : requests;
    return omitsCompactions && isSequence(conversation) ? own.concat(compactionsAmong(requests)) : own;
  });
}

function compactionsAmong(requests: ApiRequest[]): ApiRequest[] {
  let lifetimeMs: number | undefined;
  return requests.flatMap((request, index) => {
    const previous = requests[index - 1];
    if (!previous) return [];
    lifetimeMs = cacheLifetimeAfter(previous, lifetimeMs);
    return request.after === 'compaction' ? compactionOf(previous, request, request.at - previous.at > lifetimeMs) : [];
  });
}

/** An estimate: it sent the context of the request before it, and wrote the summary that the next one carries. */
export function compactionOf(previous: ApiRequest, { id, at, added }: ApiRequest, isCold: boolean): ApiRequest {
  const cacheRead = isCold ? 0 : contextOf(previous) - previous.input;
  const input = contextOf(previous) + previous.output - cacheRead;
  const output = estimateTokensOfBytes(added?.[SOURCES.summary] ?? 0);
  return { ...NO_USAGE, id: `${id} compaction`, at, model: previous.model, input, cacheRead, output };
}
