import { groupBy } from '../../base/groupBy';
import { count } from '../../base/text';
import { isBilledIn, spendIn, type Period } from '../costReport';
import type { Prices } from '../prices';
import type { ConversationUsage } from '../requests';
import { MIN_REQUESTS, type Change, type Offer, type Withheld } from './changes';
import { CAUTIOUS, HOPEFUL, reprice, type Scenario } from './reprice';

export interface Range {
  low: number;
  high: number;
}

export interface Advice extends Omit<Change, 'scenario'> {
  savedUsd: Range;
  /** Other sizes of the same change. */
  alternatives: { title: string; savedUsd: Range }[];
}

export interface AdviceReport {
  /** What the history really cost. All savings are modelled. */
  usd: number;
  requests: number;
  /** Best first. */
  advice: Advice[];
  /** All of the advice at once. */
  together: { savedUsd: Range };
  withheld: Withheld[];
  notes: string[];
}

/** The share of the bill that a change must be able to save to be worth the user's trouble. */
const MIN_SHARE = 0.01;

export function advise(conversations: ConversationUsage[], prices: Prices, period: Period, offer: Offer): AdviceReport {
  const { usd, requests } = spendIn(conversations, prices, period);
  const costsOf = (scenario: Scenario) =>
    [CAUTIOUS, HOPEFUL].map((guesses) =>
      reprice(conversations, prices, isBilledIn(period), { ...offer.current, ...scenario }, guesses),
    );
  // Against today's settings, so that what an earlier change has already saved is not offered again.
  const baseline = costsOf({});
  const savingOf = (scenario: Scenario): Range => {
    const savings = costsOf(scenario).map((cost, index) => (baseline[index] ?? cost) - cost);
    return { low: Math.min(...savings), high: Math.max(...savings) };
  };
  const pays = ({ low, high }: Range) => low > 0 && high >= MIN_SHARE * usd;

  const advice: Advice[] = [];
  const withheld = [...offer.withheld];
  const joint: Scenario = {};
  for (const [id, changes] of groupBy(offer.changes, (change) => change.id)) {
    if (requests < MIN_REQUESTS) {
      withheld.push({ id, reason: `A history of ${count(requests, 'request')} is too little to judge it by.` });
      continue;
    }
    const priced = changes.map((change) => ({ ...change, savedUsd: savingOf(change.scenario) }));
    const [best] = priced.filter(({ savedUsd }) => pays(savedUsd)).sort(bestFirst);
    if (!best) {
      const isRisky = priced.some(({ savedUsd }) => savedUsd.high >= MIN_SHARE * usd);
      const reason = isRisky ? 'it might cost more than it saves' : 'it would not have saved 1% of this history';
      withheld.push({ id, reason: `As modelled, ${reason}.` });
      continue;
    }
    const { scenario, ...rest } = best;
    const others = priced.filter((other) => other !== best && other.savedUsd.high > 0);
    advice.push({ ...rest, alternatives: others.map(({ title, savedUsd }) => ({ title, savedUsd })) });
    Object.assign(joint, scenario);
  }
  advice.sort(bestFirst);
  return { usd, requests, advice, together: { savedUsd: savingOf(joint) }, withheld, notes: offer.notes };
}

const middleOf = ({ low, high }: Range) => (low + high) / 2;
const bestFirst = (a: { savedUsd: Range }, b: { savedUsd: Range }) => middleOf(b.savedUsd) - middleOf(a.savedUsd);
