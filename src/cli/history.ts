// What `oracle cost` and `oracle tune` both start from.
import type { Command } from 'commander';
import { loadClientHistory } from '../clients/history';
import { projectOfFolder } from '../clients/transcriptFiles';
import { Refusal } from '../core/base/errors';
import { count } from '../core/base/text';
import { parseTime } from '../core/base/parseTime';
import type { Period } from '../core/usage/costReport';
import type { History } from '../core/usage/historyStore';
import { loadPriceTable, Prices } from '../core/usage/prices';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { progressBar, warn, type JsonOption } from './terminal';

export interface HistoryFlags extends JsonOption {
  since?: string;
  until?: string;
  project?: boolean;
}

export const historyCommand = (program: Command, name: string, description: string): Command =>
  jsonCommand(program, name, description)
    .argument(
      '[transcripts...]',
      ".jsonl files or folders of them (default: all of your clients', and the sums kept of deleted ones)",
    )
    .option('--since <date>', 'a day, an ISO time or an age such as 7d')
    .option('--project', 'only this repository and its worktrees');

export async function openHistory(given: string[], flags: HistoryFlags) {
  const period: Period = {
    since: timeOf(flags.since, '--since', 'start'),
    until: timeOf(flags.until, '--until', 'end'),
  };
  if ((period.since ?? 0) > (period.until ?? Infinity))
    throw new Refusal('invalid_argument', '--since is after --until.');
  const settings = currentSettings();
  const progress = progressBar('Reading transcripts');
  const { conversations, ...reading } = await loadClientHistory(process.env, given, (done, total) =>
    progress.update(done, total),
  );
  progress.finish();
  const here = flags.project && projectOfFolder(process.cwd());
  return {
    conversations: conversations.filter(({ project }) => !here || project === here),
    ofAllProjects: conversations,
    prices: new Prices(loadPriceTable(__dirname), settings.prices),
    period,
    settings,
    reading,
  };
}

/** On standard error, so that `--json` stays as it is. */
export function warnOfSkipped({ problems, skippedLines }: Omit<History, 'conversations'>): void {
  problems.forEach(warn);
  if (skippedLines) warn(`Skipped ${count(skippedLines, 'line')} that could not be parsed.`);
}

const timeOf = (text: string | undefined, flag: string, edge: 'start' | 'end') =>
  text === undefined ? undefined : parseTime(flag, text, Date.now(), edge);
