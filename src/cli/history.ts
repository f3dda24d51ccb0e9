// What `oracle cost` and `oracle tune` both start from.
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { clientOfUsage as clientOf, loadClientHistory } from '../clients/history';
import { projectOfFolder } from '../clients/transcriptFiles';
import { describeError, Refusal } from '../core/base/errors';
import { count } from '../core/base/text';
import { parseTime } from '../core/base/parseTime';
import { findStateFolder } from '../core/storage/stateFolder';
import { sessionNames } from '../core/usage/attribution';
import type { Period } from '../core/usage/costReport';
import type { History } from '../core/usage/historyStore';
import { loadPriceTable, Prices } from '../core/usage/prices';
import { weekRates } from '../core/usage/weekShare';
import type { HubClient } from '../hub/client';
import { withHub } from './connect';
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

/** A frozen hub must not hold up a report that can do without it. */
const HUB_TIMEOUT_MS = 10_000;

/** What no transcript has. Unless it `isNeeded`, a hub is started only for a history of which one may know something. */
async function askHub(isOwnHistory: boolean, isNeeded: boolean) {
  const options = isNeeded ? {} : { timeoutMs: HUB_TIMEOUT_MS };
  const ask = async (hub: HubClient) => ({
    attribution: await hub.call('attribution', {}, options),
    readings: isOwnHistory ? await hub.call('plans', { withPast: true }, options) : [],
  });
  if (isNeeded) return withHub(ask);
  if (!isOwnHistory || !existsSync(findStateFolder(process.env).books)) return undefined;
  return withHub(ask).catch((error: unknown) => {
    warn(`Tasks and plan limits are left out. ${describeError(error)}`);
    return undefined;
  });
}

export async function openHistory(given: string[], flags: HistoryFlags, needsHub = false) {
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
  const { attribution, readings = [] } = (await askHub(given.length === 0, needsHub)) ?? {};
  const priced = () => new Prices(loadPriceTable(__dirname), settings.prices);
  // With prices of its own, so that the report's doubts are only of what it shows.
  const rates = weekRates(readings, conversations, { prices: priced(), clientOf, now: Date.now() });
  const here = flags.project && projectOfFolder(process.cwd());
  return {
    conversations: conversations.filter(({ project }) => !here || project === here),
    ofAllProjects: conversations,
    prices: priced(),
    attribution,
    readings,
    sessionNames: sessionNames(conversations, attribution),
    week: { rates, clientOf },
    period,
    settings,
    reading,
  };
}

export type OpenHistory = Awaited<ReturnType<typeof openHistory>>;

/** On standard error, so that `--json` stays as it is. */
export function warnOfSkipped({ problems, skippedLines }: Omit<History, 'conversations'>): void {
  problems.forEach(warn);
  if (skippedLines) warn(`Skipped ${count(skippedLines, 'line')} that could not be parsed.`);
}

const timeOf = (text: string | undefined, flag: string, edge: 'start' | 'end') =>
  text === undefined ? undefined : parseTime(flag, text, Date.now(), edge);
