import { createReadStream, statSync } from 'node:fs';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { claudeCode } from '../clients/claude/client';
import { Replay } from '../clients/claude/replay';
import { findTranscripts } from '../clients/claude/transcript';
import { Refusal } from '../core/base/errors';
import { count, formatNumber } from '../core/base/text';
import { signed } from '../core/usage/tally';
import { estimateTokens } from '../core/usage/tokens';
import { currentSettings } from './currentSettings';
import { jsonCommand } from './program';
import { progressBar, show, type JsonOption } from './terminal';

export function addReplayCommand(program: Command): void {
  jsonCommand(program, 'replay', 'Estimate what would have been saved in past Claude Code sessions. It changes nothing')
    .argument('[transcripts...]', ".jsonl files or folders of them (default: this folder's sessions)")
    .action(async (given: string[], options: JsonOption) => {
      const report = await replayFiles(findTranscripts(given, process.env, process.cwd()));
      show(options, report, () => describe(report));
    });
}

async function replayFiles(files: string[]) {
  const settings = currentSettings();
  const overheadTokens = estimateTokens(claudeCode.overheadText(settings.toolGroups));
  const replay = new Replay({ holdMs: settings.holdMinutes * 60_000, overheadTokens });
  const totalBytes = files.reduce((sum, path) => sum + statSync(path).size, 0);
  const progress = progressBar(`Replaying ${count(files.length, 'transcript')}`);
  let doneBytes = 0;
  for (const path of files) {
    const input = createReadStream(path).on('data', (chunk) =>
      progress.update((doneBytes += chunk.length), totalBytes),
    );
    await replay.addTranscript(path, createInterface({ input, crlfDelay: Infinity }));
  }
  progress.finish();
  const report = replay.report();
  if (report.sessions > 0) return report;
  throw new Refusal(
    'invalid_argument',
    `No session was found in ${files.join(', ')}.`,
    'A transcript is JSON lines in UTF-8.',
  );
}

function describe({ sessions, sessionsAhead, skippedLines, total, median }: ReturnType<Replay['report']>): string {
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
    'Tokens are estimates, and assume that the agent would have acted the same.',
    ...(skippedLines ? [`Skipped ${count(skippedLines, 'line')} that could not be parsed.`] : []),
  ].join('\n');
}
