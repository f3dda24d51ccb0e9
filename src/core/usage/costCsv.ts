// The rows of `oracle cost --csv`. They have no total, so that several people's can be put together and added up.
import { renderCsv, type Figure } from '../base/csv';
import type { Totals } from './costReport';

const COUNTS = ['requests', 'inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const;

export interface CsvRow extends Totals {
  /** One for each of the columns that name a row. */
  labels: (string | number | undefined)[];
}

export function renderCostCsv(columns: string[], rows: CsvRow[]): string {
  const cellOf = (label: CsvRow['labels'][number] = '', index: number): string | Figure =>
    typeof label === 'number' || columns[index] === 'day' ? { figure: label } : label;
  return renderCsv([
    [...columns, ...COUNTS, 'usd'],
    ...rows.map((row) => [
      ...row.labels.map(cellOf),
      ...COUNTS.map((name) => ({ figure: Math.round(row[name]) })),
      { figure: row.usd.toFixed(6) },
    ]),
  ]);
}
