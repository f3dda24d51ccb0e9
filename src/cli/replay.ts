import { createReadStream, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { Replay } from '../clients/claude/replay';
import { claudeConfigFolder } from '../clients/claude/settings';
import { transcriptFolderName } from '../clients/claude/transcript';
import { Refusal } from '../core/base/errors';
import { count, formatNumber } from '../core/base/text';
import { signed } from '../core/usage/tally';
import { estimateTokens } from '../core/usage/tokens';
import { overheadText } from '../mcp/catalogue';
import { currentSettings } from './currentSettings';
import { progressBar, show, type JsonOption } from './terminal';

export function addReplayCommand(program: Command): void {
  program
    .command('replay')
    .description('Estimate what would have been saved in past Claude Code sessions. It changes nothing')
    .argument('[transcripts...]', ".jsonl files or folders of them (default: this folder's sessions)")
    .option('--json', 'print JSON')
    .action(async (given: string[], options: JsonOption) => {
      const report = await replayFiles(findTranscripts(given));
      show(options, report, () => describe(report));
    });
}

function findTranscripts(given: string[]): string[] {
  const own = join(claudeConfigFolder(process.env), 'projects', transcriptFolderName(process.cwd()));
  const files = (given.length > 0 ? given : [own]).flatMap((path) => {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats && given.length > 0) throw new Refusal('not_found', `${path} does not exist.`);
    if (!stats?.isDirectory()) return stats ? [path] : [];
    const names = readdirSync(path, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.jsonl'));
    return names.sort().map((name) => join(path, name));
  });
  if (files.length > 0) return [...new Set(files)];
  const suggestion = 'Run this in a folder where you have used Claude Code, or name the transcripts.';
  throw new Refusal('not_found', `There are no transcripts in ${given.join(', ') || own}.`, suggestion);
}

async function replayFiles(files: string[]) {
  const settings = currentSettings();
  const overheadTokens = estimateTokens(overheadText(settings.toolGroups, true));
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
