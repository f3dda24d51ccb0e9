import { groupBy } from '../base/groupBy';
import {
  contextOf,
  NO_USAGE,
  raiseUsage,
  USAGE_FIELDS,
  type ApiRequest,
  type ConversationUsage,
  type TokenUsage,
} from './requests';

/** What has been read of one transcript. It is kept after the client has deleted that. */
export interface TranscriptUsage {
  conversations: ConversationUsage[];
  /** The client's own totals, by model, for each run that it has ended. A resumed or forked session goes on with its run. */
  runs: { startedAt: number; session: string; models: Record<string, TokenUsage> }[];
  /** Lines that were no row of a transcript. */
  skippedLines: number;
  /** When the file was made. Of two that hold a request, the older is the one that paid for it. */
  createdAt: number;
}

/** All conversations, with each request paid for in exactly one of them. */
export function mergeTranscripts(transcripts: TranscriptUsage[]): ConversationUsage[] {
  const timeOf = ({ conversations: [main] }: TranscriptUsage, index: number) => main?.requests.at(index)?.at ?? 0;
  const ordered = transcripts.toSorted(
    (a, b) => timeOf(a, 0) - timeOf(b, 0) || a.createdAt - b.createdAt || timeOf(a, -1) - timeOf(b, -1),
  );
  const conversations = ordered
    .flatMap((transcript) => transcript.conversations)
    .filter(({ requests }) => requests.length > 0);
  const paid = new Map<string, ApiRequest>();
  for (const { requests } of conversations) {
    for (const request of requests) {
      const first = paid.get(request.id);
      request.isRepeat = first !== undefined;
      if (first) raiseUsage(first, request);
      else paid.set(request.id, request);
    }
  }
  return [...conversations, ...unloggedOf(transcripts, conversations)];
}

/** A client logs no usage for some requests, such as those that compact. They show only in its total for the run. */
function unloggedOf(transcripts: TranscriptUsage[], conversations: ConversationUsage[]): ConversationUsage[] {
  const bySession = groupBy(conversations, ({ session }) => session);
  const runs = groupBy(
    transcripts.flatMap((transcript) => transcript.runs),
    ({ startedAt }) => startedAt,
  );
  const sizeOf = (models: Record<string, TokenUsage>) =>
    Object.values(models).reduce((sum, usage) => sum + contextOf(usage), 0);
  return [...runs].flatMap(([startedAt, endings]) => {
    const [last] = endings.toSorted((a, b) => sizeOf(b.models) - sizeOf(a.models));
    const home = last && bySession.get(last.session)?.find(({ agent }) => !agent);
    if (!home) return [];
    const logged = [...new Set(endings.map(({ session }) => session))]
      .flatMap((session) => bySession.get(session) ?? [])
      .flatMap(({ requests }) => requests.filter(({ at, isRepeat }) => at >= startedAt && !isRepeat));
    const sum = (usages: TokenUsage[], field: keyof TokenUsage) =>
      usages.reduce((total, usage) => total + usage[field], 0);
    const at = home.requests.at(-1)?.at ?? startedAt;
    const requests = Object.keys(last.models).map((model) => ({ ...NO_USAGE, id: `${startedAt} ${model}`, at, model }));
    for (const field of USAGE_FIELDS) {
      // The whole bounds the parts, so that a model which the two name differently is not counted twice.
      let left = sum(Object.values(last.models), field) - sum(logged, field);
      for (const request of requests) {
        const loggedForModel = logged.filter(({ model }) => model === request.model);
        const own = (last.models[request.model]?.[field] ?? 0) - sum(loggedForModel, field);
        request[field] = Math.max(0, Math.min(own, left));
        left -= request[field];
      }
    }
    const missing = requests.filter((request) => contextOf(request) + request.output > 0);
    return missing.length > 0 ? [{ ...home, opening: undefined, requests: missing, isUnlogged: true }] : [];
  });
}
