import { groupBy } from '../../base/groupBy';
import { spendIn, type Period } from '../costReport';
import type { Prices } from '../prices';
import type { ConversationUsage } from '../requests';
import type { ChangeId } from './changes';

interface Side {
  requests: number;
  /** Missing where there are no requests. */
  usdPerRequest?: number;
}

/** What a request really cost on either side of a change. The work differs too, so it proves nothing. */
export interface Observation {
  ids: ChangeId[];
  appliedAt: string;
  before: Side;
  after: Side;
}

/** One for each time that changes were applied. */
export function observe(
  conversations: ConversationUsage[],
  prices: Prices,
  applied: { id: ChangeId; at: string }[],
): Observation[] {
  const sideOf = (period: Period): Side => {
    const { usd, requests } = spendIn(conversations, prices, period);
    return { requests, usdPerRequest: requests > 0 ? usd / requests : undefined };
  };
  return [...groupBy(applied, ({ at }) => at)].map(([appliedAt, changes]) => ({
    ids: changes.map(({ id }) => id),
    appliedAt,
    before: sideOf({ until: Date.parse(appliedAt) - 1 }),
    after: sideOf({ since: Date.parse(appliedAt) }),
  }));
}
