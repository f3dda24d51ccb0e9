import { Option, type Command } from 'commander';
import { count } from '../core/base/text';
import { busGroupings } from '../core/usage/attribution';
import { costReport, GROUPINGS, type Grouping } from '../core/usage/costReport';
import { renderCost } from '../core/usage/renderCost';
import { callHub } from './connect';
import { historyCommand, openHistory, warnOfSkipped, type HistoryFlags } from './history';
import { show } from './terminal';

interface CostFlags extends HistoryFlags {
  by?: keyof typeof GROUPINGS | 'task';
}

/** Only names and tasks need the hub. */
const groupingOf = async (by: CostFlags['by']): Promise<Grouping | undefined> =>
  by === 'agent' || by === 'task' ? busGroupings(await callHub('attribution', {}))[by] : by && GROUPINGS[by];

export function addCostCommand(program: Command): void {
  historyCommand(program, 'cost', "Show what your agents' sessions cost, and why")
    .option('--until <date>', 'the last day or time to count')
    .addOption(new Option('--by <group>', 'one row for each').choices([...Object.keys(GROUPINGS), 'task']))
    .action(async (given: string[], flags: CostFlags) => {
      const { conversations, prices, period, reading } = await openHistory(given, flags);
      const report = costReport(conversations, prices, period, await groupingOf(flags.by));
      const heading = flags.by?.replace(/^./, (first) => first.toUpperCase());
      show(flags, { ...report, ...reading }, () =>
        report.sessions > 0
          ? renderCost(report, heading)
          : `No requests were found, in ${count(reading.transcripts, 'transcript')}.`,
      );
      warnOfSkipped(reading);
    });
}
