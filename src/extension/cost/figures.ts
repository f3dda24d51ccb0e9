// The figures of `oracle cost`, in the words that the page shows.
import { CLIENTS } from '../../clients/clients';
import { basename } from 'node:path';
import { count, formatNumber } from '../../core/base/text';
import { busGroupings, sessionNames, type Attribution } from '../../core/usage/attribution';
import { costReport, GROUPINGS, spendBy, type Grouping } from '../../core/usage/costReport';
import { savedSince } from '../../core/usage/ledger';
import { describeDoubts, splitsOf, SUBSCRIPTION_NOTE } from '../../core/usage/renderCost';
import { timelinesIn } from '../../core/usage/spending';
import { localDay, netTokens } from '../../core/usage/tally';
import type { Figures } from '../../webview/pages/cost/contract';
import type { OpenHistory } from './openHistory';

const SESSION_ID = /^([\da-f]{8})-[\da-f-]{27}/;

export function figuresOf(opened: OpenHistory): Figures {
  const { query, history, conversations, prices, period } = opened;
  const report = costReport(conversations, prices, period, GROUPINGS.day, {
    sessionNames: sessionNames(conversations, query.attribution),
  });
  const { total, sessions, first, rows = [] } = report;
  const days = daysSince(new Date(period.since ?? first ?? Date.now()));
  const byDay = new Map(rows.map(({ key, usd }) => [key, usd]));
  const dates = days.length > 1 ? `from ${days[0] ?? ''} to today` : 'today';
  const projects = query.projects?.map((project) => basename(project)).join(', ') ?? 'all projects';

  const rowsBy = (by: Grouping, labelOf = (key: string) => key) =>
    spendBy(conversations, prices, period, by).map(({ key, usd }) => ({ label: labelOf(key), usd }));
  const { agent, task } = busGroupings(query.attribution ?? storedAttribution(opened));
  return {
    usd: total.usd,
    covers: `${count(total.requests, 'request')} in ${count(sessions, 'session')} of ${clientsIn(opened)}, ${(period.since ?? first) ? dates : 'ever'}, in ${projects}`,
    days: sessions > 0 ? days.map((day) => ({ day, usd: byDay.get(day) ?? 0 })) : [],
    splits: [
      ...splitsOf(report),
      { title: 'By project', rows: rowsBy(GROUPINGS.project, basename) },
      { title: 'By agent', rows: rowsBy(agent, (key) => key.replace(SESSION_ID, 'Session $1')) },
      { title: 'By task', note: query.attribution ? undefined : 'titles need the hub', rows: rowsBy(task) },
    ],
    netSaving: netSavingOf(opened),
    notes: [...describeDoubts(report), SUBSCRIPTION_NOTE],
    warnings: [
      ...history.problems,
      ...(history.skippedLines ? [`Skipped ${count(history.skippedLines, 'line')} that could not be parsed.`] : []),
    ],
  };
}

/** The names of the clients that have spent anything in the period. */
function clientsIn({ conversations, prices, period }: OpenHistory): string {
  const titleOf: Grouping = (_, { client = 'claude' }) => CLIENTS.find(({ name }) => name === client)?.title ?? client;
  const titles = spendBy(conversations, prices, period, titleOf).map(({ key }) => key);
  return new Intl.ListFormat('en-GB').format(titles.sort()) || 'any client';
}

function daysSince(start: Date): string[] {
  const days = [];
  for (const date = start; localDay(date) <= localDay(new Date()); date.setDate(date.getDate() + 1))
    days.push(localDay(date));
  return days;
}

/** What a stopped hub has left on disk, less what only its bus knows. */
const storedAttribution = ({ books }: OpenHistory): Attribution => ({
  ...timelinesIn(books()),
  renamed: {},
  titles: {},
  results: {},
});

function netSavingOf({ books, period }: OpenHistory): string {
  const tokens = netTokens(savedSince(books(), localDay(new Date(period.since ?? 0))));
  const amount = `an estimated ${formatNumber(Math.abs(tokens))} tokens in this period, over all projects`;
  if (tokens === 0) return 'Agent Oracle itself neither saved nor cost any tokens in this period.';
  return tokens > 0
    ? `Agent Oracle itself saved ${amount}, net of what it added.`
    : `Agent Oracle itself added ${amount}, net of what it saved.`;
}
