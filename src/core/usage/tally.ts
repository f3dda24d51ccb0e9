import { formatNumber } from '../base/text';
import { estimateTokens } from './tokens';

/**
 * Counters that only ever add up, so that those of a session, a day and all time have one shape. Those under `tokens.` say
 * where tokens were saved (above zero) or spent (below):
 * - `heldLines`: shortened Reads, less their markers
 * - `groupedSearches`: search output with each path written once
 * - `fileTools`: short replies from our tools, less their hashes
 * - `commands`: command output that was condensed
 * - `repeats`: calls repeated to see what was left out
 * - `injected`: mail and notes added to conversations
 * - `overhead`: tool names and instructions carried by each conversation
 */
export type Tally = Partial<Record<string, number>>;

export function addTally(into: Tally, more: Tally): Tally {
  for (const [counter, amount = 0] of Object.entries(more)) into[counter] = (into[counter] ?? 0) + amount;
  return into;
}

/** The counters under one prefix, by the rest of their names. */
export function countersUnder(tally: Tally, prefix: string): Record<string, number> {
  const entries = Object.entries(tally).filter(([counter]) => counter.startsWith(`${prefix}.`));
  return Object.fromEntries(entries.map(([counter, amount = 0]) => [counter.slice(prefix.length + 1), amount]));
}

export const netTokens = (tally: Tally): number =>
  Object.entries(tally).reduce((sum, [counter, amount = 0]) => (counter.startsWith('tokens.') ? sum + amount : sum), 0);

export function summarise(tally: Tally) {
  const { hits = 0, misses = 0 } = tally;
  return {
    tokens_saved: netTokens(tally),
    tokens_by_source: countersUnder(tally, 'tokens'),
    seconds_saved: Math.round((tally.savedMs ?? 0) / 100) / 10,
    hits,
    misses,
    hit_rate: hits ? hits / (hits + misses) : 0,
    files_read: tally['files.read'] ?? 0,
    files_written: tally['files.written'] ?? 0,
    files_edited: tally['files.edited'] ?? 0,
  };
}

export const signed = (tokens: number): string => `${tokens > 0 ? '+' : ''}${formatNumber(tokens)}`;

export function describeTally(tally: Tally): string {
  const { tokens_saved, tokens_by_source, hits, misses, hit_rate } = summarise(tally);
  const sources = Object.entries(tokens_by_source).map(([source, tokens]) => `${source} ${signed(tokens)}`);
  const saved = `${formatNumber(tokens_saved)} net tokens saved${sources.length ? ` (${sources.join(', ')})` : ''}`;
  return `${saved}; ${formatNumber(hits)} hits in ${formatNumber(hits + misses)} (${Math.round(100 * hit_rate)}%)`;
}

export const localDay = (date: Date): string =>
  new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);

export const tallyInjected = (text: string): Tally => ({ 'tokens.injected': -estimateTokens(text) });
