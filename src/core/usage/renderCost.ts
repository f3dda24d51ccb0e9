import { basename } from 'node:path';
import { abbreviate, count, formatNumber } from '../base/text';
import type { CostReport, Totals } from './costReport';
import { KINDS, type Kind } from './explain';
import { formatUsd, type PriceDoubts } from './prices';
import { localDay } from './tally';

export const SUBSCRIPTION_NOTE =
  'These are list prices. On a subscription they measure your use of the plan, and are no invoice.';

const SOURCE_LABELS: Record<string, string> = {
  opening: 'The opening context',
  replies: "The model's own words, and its output",
  prompts: 'Your prompts',
  notes: "The client's notes",
  summary: 'Summaries after compacting',
  asides: 'Advisors, and other requests that the API made',
  unlogged: 'Requests not in the log, such as compacting',
};
const SOURCES_SHOWN = 6;
const SESSIONS_SHOWN = 3;

/** Columns after the first are set to the right. */
function renderTable(rows: string[][]): string[] {
  const widths =
    rows[0]?.map((_, column) => rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), 0)) ?? [];
  return rows.map((row) =>
    row
      .map((cell, column) => cell[column ? 'padStart' : 'padEnd'](widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

export const describeDoubts = ({ estimatedModels, unpricedModels }: PriceDoubts): string[] => [
  ...estimatedModels.map(
    ({ model, pricedAs }) =>
      `Estimate: ${model} has no list price here, and is priced as ${pricedAs}. Set "prices" to change that.`,
  ),
  ...unpricedModels.map(
    (model) =>
      `Unpriced: ${model} has no price here, so its tokens are counted and its dollars are not. Set "prices" to add them.`,
  ),
];

export function renderCost(report: CostReport, heading = ''): string {
  const { total, sessions, first = '', last = '', rows } = report;
  const tokens = (totals: Totals) =>
    [totals.inputTokens, totals.outputTokens, totals.cacheReadTokens, totals.cacheWriteTokens].map(formatNumber);
  const [input, output, reads, writes] = tokens(total);
  const body = rows
    ? renderTable([
        [heading, 'Input', 'Output', 'Cache reads', 'Cache writes', 'Cost'],
        ...[...rows, { key: 'Total', ...total }].map((row) => [row.key, ...tokens(row), formatUsd(row.usd)]),
      ])
    : [
        `Tokens: ${input} input, ${output} output, ${reads} cache reads, ${writes} cache writes`,
        ...renderExplanation(report),
      ];
  return [
    `${formatUsd(total.usd)} for ${count(total.requests, 'request')} in ${count(sessions, 'session')}, ${localDay(new Date(first))} to ${localDay(new Date(last))}`,
    ...body,
    '',
    ...describeDoubts(report),
    SUBSCRIPTION_NOTE,
    ...(rows ? [] : ['To see what would lower it, run: oracle tune']),
  ].join('\n');
}

/** The parts of the bill, in two ways, and then its dearest sessions. */
export function splitsOf({ total, byKind, byContext, dearestSessions }: CostReport) {
  const rest = byContext.slice(SOURCES_SHOWN).reduce((sum, { usd }) => sum + usd, 0);
  const sources = byContext.slice(0, SOURCES_SHOWN).map(({ source, isTool, usd }) => ({
    label: isTool ? `${source} results` : (SOURCE_LABELS[source] ?? source),
    usd,
  }));
  return [
    {
      title: 'By kind',
      note: 'which writes are repeats is inferred',
      rows: (Object.entries(byKind) as [Kind, number][])
        .filter(([, usd]) => usd > total.usd / 200)
        .sort(([, a], [, b]) => b - a)
        .map(([kind, usd]) => ({ label: KINDS[kind], usd })),
    },
    {
      title: 'By what the context held',
      note: 'apportioned by size, not reported',
      rows: [...sources, ...(rest > 0 ? [{ label: 'All else', usd: rest }] : [])],
    },
    {
      title: 'The dearest sessions',
      rows: dearestSessions.slice(0, SESSIONS_SHOWN).map(({ session, project, startedAt, largestContext, usd }) => ({
        label: `${session.slice(0, 8)}, ${abbreviate(basename(project), 18)}, ${localDay(new Date(startedAt))}, up to ${formatNumber(largestContext)} tokens`,
        usd,
      })),
    },
  ];
}

const renderExplanation = (report: CostReport): string[] =>
  renderTable([
    ['', '', ''],
    ...splitsOf(report).flatMap(({ title, note, rows }) => [
      [note ? `${title} (${note})` : title],
      ...rows.map(({ label, usd }) => [
        `  ${abbreviate(label, 64)}`,
        formatUsd(usd),
        `${Math.round((100 * usd) / (report.total.usd || 1))}%`,
      ]),
    ]),
  ]);
