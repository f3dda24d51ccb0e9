// Sums in the format `usage-1` lack surcharges, advisors and the origins of forks. They count only where no transcript has
// been read in their place.
import { groupBy } from '../base/groupBy';
import type { TranscriptUsage } from './history';
import { nameModel } from './modelNames';
import { threadOf } from './requests';

/** What `earlier` holds beyond `present`, in today's terms. A request is known again by its id or, since some ids have changed, its time. */
export function beyond(earlier: TranscriptUsage[], present: TranscriptUsage[]): TranscriptUsage[] {
  if (earlier.length === 0) return [];
  const threads = groupBy(
    present.flatMap(({ conversations }) => conversations),
    threadOf,
  );
  const runs = new Set(
    present.flatMap((usage) => usage.runs.map(({ session, startedAt }) => `${session} ${startedAt}`)),
  );
  return earlier.map((usage) => ({
    ...usage,
    runs: usage.runs.filter(({ session, startedAt }) => !runs.has(`${session} ${startedAt}`)),
    conversations: usage.conversations.flatMap((conversation) => {
      const again = threads.get(threadOf(conversation))?.flatMap(({ requests }) => requests) ?? [];
      const known = new Set(again.flatMap(({ id, at }) => [id, at]));
      const requests = conversation.requests
        .filter(({ id, at }) => !known.has(id) && !known.has(at))
        .map((request) => {
          // An id that was made of a running total ends in it.
          const total = /^\S+ (\d+)$/.exec(request.id)?.[1];
          return { ...request, model: nameModel(request.model), runningTotal: total ? Number(total) : undefined };
        });
      return requests.length > 0 ? [{ ...conversation, requests }] : [];
    }),
  }));
}

/** A folder that is gone no longer shows which repository it was in. */
export function keepProjects(earlier: TranscriptUsage, present: TranscriptUsage): void {
  const projects = new Map(earlier.conversations.map(({ folder, project }) => [folder, project]));
  for (const conversation of present.conversations)
    conversation.project = projects.get(conversation.folder) ?? conversation.project;
}
