import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { claudeCode } from '../clients/claude/client';
import { Replay } from '../clients/claude/replay';
import { isOfProject, transcriptsFolder } from '../clients/claude/transcripts';
import { givenTranscripts, transcriptsIn } from '../clients/transcriptFiles';
import { describeError, Refusal } from '../core/base/errors';
import { count, formatNumber } from '../core/base/text';
import { formatUsd, loadPriceTable, Prices } from '../core/usage/prices';
import { signed } from '../core/usage/tally';
import { estimateTokens } from '../core/usage/tokens';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { progressBar, show, warn, type JsonOption } from './terminal';

export function addReplayCommand(program: Command): void {
  jsonCommand(program, 'replay', 'Estimate what would have been saved in past Claude Code sessions. It changes nothing')
    .argument(
      '[transcripts...]',
      '.jsonl files or folders of them (default: the sessions of this repository and its worktrees)',
    )
    .action((given: string[], options: JsonOption) => {
      const problems: string[] = [];
      const report = replayFiles(findTranscripts(given, problems), problems);
      show(options, report, () => describe(report));
      problems.forEach(warn);
    });
}

function findTranscripts(given: string[], problems: string[]): string[] {
  const own = transcriptsFolder(process.env);
  const files =
    given.length > 0
      ? givenTranscripts(given, problems)
      : transcriptsIn(own, problems).filter((path) => isOfProject(path, process.cwd()));
  if (files.length > 0) return files;
  const suggestion = 'Run this in a folder where you have used Claude Code, or name the transcripts.';
  throw new Refusal(
    'not_found',
    `There are no transcripts in ${given.join(', ') || `${own} for this project`}.`,
    suggestion,
  );
}

function replayFiles(files: string[], problems: string[]) {
  const settings = currentSettings();
  const overheadTokens = estimateTokens(claudeCode.overheadText(settings.toolGroups));
  const prices = new Prices(loadPriceTable(__dirname), settings.prices);
  const replay = new Replay({ holdMs: settings.holdMinutes * 60_000, overheadTokens, prices });
  const totalBytes = files.reduce((sum, path) => sum + statSync(path).size, 0);
  const progress = progressBar(`Replaying ${count(files.length, 'transcript')}`);
  let doneBytes = 0;
  for (const path of files) {
    try {
      replay.addTranscript(path, (offset) => progress.update(doneBytes + offset, totalBytes));
    } catch (error) {
      problems.push(`${path} was not read to its end: ${describeError(error)}.`);
    }
    doneBytes += statSync(path).size;
  }
  progress.finish();
  const report = replay.report();
  if (report.sessions > 0) return report;
  throw new Refusal(
    'invalid_argument',
    `No session was found in ${files.join(', ')}.`,
    problems[0] ?? 'A transcript is JSON lines in UTF-8.',
  );
}

function describe(report: ReturnType<Replay['report']>): string {
  const { sessions, sessionsAhead, skippedLines, total, median, billUsd, shareOfBill } = report;
  const row = (label: string, all: string, middle: string) =>
    `${label.padEnd(34)}${all.padStart(12)}${middle.padStart(16)}`;
  const line = (label: string, key: keyof typeof total, format = formatNumber) =>
    row(label, format(total[key]), format(median[key]));
  const share = total.readChars ? (100 * total.savedChars) / total.readChars : 0;
  return [
    row(count(sessions, 'session'), 'Total', 'Median session'),
    line('Reads', 'reads'),
    line('Reads shortened', 'shortened'),
    line('Searches grouped', 'searchesGrouped'),
    line('Tokens that Read sent', 'readTokens'),
    line('Tokens saved, less markers', 'savedTokens', signed),
    line('Tool names and instructions', 'overheadTokens', (tokens) => signed(-tokens)),
    line('Net tokens saved', 'netTokens', signed),
    '',
    `${share.toFixed(1)}% of Read characters would have been saved. ${sessionsAhead} of ${sessions} came out ahead.`,
    ...(shareOfBill === undefined
      ? []
      : [
          `That models at ${formatUsd(total.savedUsd)} net, or ${(100 * shareOfBill).toFixed(1)}% of their bill of ${formatUsd(billUsd)}.`,
        ]),
    'Tokens are estimates, and assume that the agent would have acted the same.',
    ...(skippedLines ? [`Skipped ${count(skippedLines, 'line')} that could not be parsed.`] : []),
  ].join('\n');
}
