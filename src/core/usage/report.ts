import { formatNumber } from '../base/text';
import { countersUnder, describeTally, netTokens, summarise, type Tally } from './tally';

/** Our tools for each job that the client has a tool of its own for. */
const JOBS = {
  read: ['read', 'batch_read', 'oracle_read'],
  grep: ['grep', 'search', 'oracle_grep'],
  run: ['oracle_run'],
};

function usageOf(tally: Tally) {
  const calls = countersUnder(tally, 'calls');
  const builtIn = countersUnder(tally, 'builtIn');
  const entries = Object.entries(JOBS).map(
    ([job, tools]) =>
      [job, { own: tools.reduce((sum, tool) => sum + (calls[tool] ?? 0), 0), built_in: builtIn[job] ?? 0 }] as const,
  );
  return Object.fromEntries(entries);
}

/** One session beside the recent ones and all time. */
export function savingsReport(label: string, session: Tally, recent: Tally[], lifetime: Tally) {
  const figures = (tally: Tally) => ({ ...summarise(tally), usage: usageOf(tally) });
  const lines = (title: string, tally: Tally) => [
    `${title}: ${describeTally(tally)}; ${formatNumber((tally.savedMs ?? 0) / 1000)} s saved by reused results`,
    `  Ours/built-in calls: ${Object.entries(usageOf(tally))
      .map(([job, { own, built_in }]) => `${job} ${own}/${built_in}`)
      .join(', ')}`,
  ];
  const mean = (measure: (tally: Tally) => number) =>
    recent.reduce((sum, tally) => sum + measure(tally), 0) / Math.max(recent.length, 1);
  const trend = {
    sessions: recent.length,
    mean_tokens_saved: Math.round(mean(netTokens)),
    mean_hit_rate: mean((tally) => summarise(tally).hit_rate),
  };
  const text = [
    'Token figures are estimates, net of all that we cost.',
    ...lines(label, session),
    ...(recent.length > 0
      ? [
          `The ${recent.length} before it, on average: ${formatNumber(trend.mean_tokens_saved)} net tokens saved, ${Math.round(100 * trend.mean_hit_rate)}% hits`,
        ]
      : []),
    ...lines('All time', lifetime),
  ];
  return {
    text: text.join('\n'),
    data: { estimate: true, session: figures(session), recent: trend, lifetime: figures(lifetime) },
  };
}
