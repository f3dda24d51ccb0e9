// The figures of `oracle cost`, in the words that the page shows.
import { clientOfUsage } from '../../clients/history';
import { folderNamer } from '../../core/base/paths';
import { count, formatNumber } from '../../core/base/text';
import {
  busGroupings,
  nameTask,
  NO_TASK,
  sessionNames,
  taskFinder,
  type Attribution,
} from '../../core/usage/attribution';
import { comparePeriods, costReport, GROUPINGS, spendBy, type Grouping } from '../../core/usage/costReport';
import { savedSince } from '../../core/usage/ledger';
import { formatUsd } from '../../core/usage/prices';
import { describeComparison, describeDoubts, splitsOf, SUBSCRIPTION_NOTE } from '../../core/usage/renderCost';
import type { ApiRequest, ConversationUsage } from '../../core/usage/requests';
import { timelinesIn } from '../../core/usage/spending';
import { localDay, netTokens } from '../../core/usage/tally';
import { summariseTasks, taskCosts } from '../../core/usage/taskCosts';
import type { Figures, Part } from '../../webview/pages/cost/contract';
import { daysOf } from './days';
import { titleOfClient } from './planBars';
import type { OpenHistory } from './openHistory';

const SESSION_ID = /^([\da-f]{8})-[\da-f-]{27}/;

export function figuresOf(whole: OpenHistory): Figures {
  const { query, history, prices, period } = whole;
  const attribution = query.attribution ?? storedAttribution(whole);
  const taskOf = taskFinder(attribution);
  const groupings = { ...GROUPINGS, task: (...charge) => taskOf(...charge) ?? '' } satisfies Record<string, Grouping>;
  const { part } = query;
  const conversations = part ? onlyOf(whole.conversations, groupings[part.by], part.key) : whole.conversations;
  const opened = { ...whole, conversations };
  const names = sessionNames(whole.conversations, attribution);
  const report = costReport(conversations, prices, period, undefined, { sessionNames: names });
  const { total, sessions, first, last } = report;
  const span: [Date, Date] = [new Date(period.since ?? first ?? Date.now()), new Date((part && last) ?? Date.now())];
  const nameOf = folderNamer(history.conversations.map(({ project }) => project));
  const projects = query.projects?.map(nameOf).join(', ') ?? 'all projects';

  const rowsBy = (by: Grouping, labelOf: (key: string) => string, opensAs?: Part['by']) =>
    spendBy(conversations, prices, period, by).map(({ key, usd }) => ({
      label: labelOf(key),
      usd,
      opens: opensAs && key && key !== part?.key ? { by: opensAs, key, title: labelOf(key) } : undefined,
    }));
  const unnamed = (key: string) => key.replace(SESSION_ID, 'Session $1');
  const splits = splitsOf(report);
  return {
    usd: total.usd,
    covers: `${count(total.requests, 'request')} in ${count(sessions, 'session')} of ${clientsIn(opened)}, ${(period.since ?? first) ? describeSpan(span) : 'ever'}, in ${projects}`,
    ...(sessions > 0 ? daysOf(opened, report, span) : { days: [], models: [] }),
    findings: part ? [] : findingsOf(opened, attribution),
    why: splits.slice(0, 2),
    where: [
      {
        title: 'By task',
        note: query.attribution ? undefined : 'titles need the hub',
        rows: rowsBy(groupings.task, (id) => (id ? nameTask(attribution, id) : NO_TASK), 'task'),
      },
      { title: 'By session', rows: rowsBy(GROUPINGS.session, (id) => names.get(id) ?? unnamed(id), 'session') },
      { title: 'By project', rows: rowsBy(GROUPINGS.project, nameOf) },
      { title: 'By agent', rows: rowsBy(busGroupings(attribution).agent, unnamed) },
      { title: 'By model', rows: rowsBy(GROUPINGS.model, String) },
    ],
    netSaving: part ? undefined : netSavingOf(opened),
    notes: [...describeDoubts(report), SUBSCRIPTION_NOTE],
    warnings: [
      ...history.problems,
      ...(history.skippedLines ? [`Skipped ${count(history.skippedLines, 'line')} that could not be parsed.`] : []),
    ],
  };
}

/** The names of the clients that have spent anything in the period. */
function clientsIn({ conversations, prices, period }: OpenHistory): string {
  const titleOf: Grouping = (_, conversation) => titleOfClient(clientOfUsage(conversation));
  const titles = spendBy(conversations, prices, period, titleOf).map(({ key }) => key);
  return new Intl.ListFormat('en-GB').format(titles.sort()) || 'any client';
}

/** The other requests stay as what the context held, and are not billed. */
const onlyOf = (conversations: ConversationUsage[], by: Grouping, key: string): ConversationUsage[] =>
  conversations.flatMap((conversation) => {
    const isOwn = (request: ApiRequest) => by(request, conversation) === key;
    if (!conversation.requests.some(isOwn)) return [];
    return {
      ...conversation,
      requests: conversation.requests.map((each) => (isOwn(each) ? each : { ...each, isRepeat: true })),
    };
  });

function describeSpan(span: [Date, Date]): string {
  const [from, to] = span.map(localDay).map((day) => (day === localDay(new Date()) ? 'today' : day));
  return from === to ? (from === 'today' ? from : `on ${from ?? ''}`) : `from ${from ?? ''} to ${to ?? ''}`;
}

function findingsOf(
  { query: { days }, conversations, prices, period }: OpenHistory,
  attribution: Attribution,
): string[] {
  const comparison = comparePeriods(conversations, prices, period, Date.now(), days);
  const tasks = summariseTasks(taskCosts(conversations, attribution, { prices, period, clientOf: clientOfUsage }));
  const { merged, usdPerMerged, neverLandedUsd } = tasks;
  const lost = neverLandedUsd > 0 ? ` Cancelled ones cost ${formatUsd(neverLandedUsd)}.` : '';
  return [
    ...(comparison ? describeComparison(comparison, days) : []),
    ...(usdPerMerged === null ? [] : [`${count(merged, 'task')} merged, at ${formatUsd(usdPerMerged)} each.${lost}`]),
  ];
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
