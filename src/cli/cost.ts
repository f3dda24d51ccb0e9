import { Option, type Command } from 'commander';
import { count } from '../core/base/text';
import { costReport, GROUPINGS } from '../core/usage/costReport';
import { renderCost } from '../core/usage/renderCost';
import { historyCommand, openHistory, warnOfSkipped, type HistoryFlags } from './history';
import { show } from './terminal';

interface CostFlags extends HistoryFlags {
  by?: keyof typeof GROUPINGS;
}

export function addCostCommand(program: Command): void {
  historyCommand(program, 'cost', 'Show what your Claude Code sessions cost, and why')
    .option('--until <date>', 'the last day or time to count')
    .addOption(new Option('--by <group>', 'one row for each').choices(Object.keys(GROUPINGS)))
    .action((given: string[], flags: CostFlags) => {
      const { conversations, prices, period, reading } = openHistory(given, flags);
      const report = costReport(conversations, prices, period, flags.by && GROUPINGS[flags.by]);
      const heading = flags.by?.replace(/^./, (first) => first.toUpperCase());
      show(flags, { ...report, ...reading }, () =>
        report.sessions > 0
          ? renderCost(report, heading)
          : `No requests were found, in ${count(reading.transcripts, 'transcript')}.`,
      );
      warnOfSkipped(reading);
    });
}
