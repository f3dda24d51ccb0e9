import type { Command } from 'commander';
import { pruneTasks, renderPruned } from '../core/work/prune';
import { withHub } from './connect';
import { DATES, jsonCommand } from './program';
import { show, type JsonOption } from './terminal';
import { workContextOf } from './workContext';

interface PruneFlags extends JsonOption {
  before: string;
  all?: boolean;
  force?: boolean;
  dryRun?: boolean;
}

export function addPruneCommand(task: Command): void {
  jsonCommand(task, 'prune', 'Delete the finished tasks that last changed before a date, with their snapshots')
    .requiredOption('--before <date>', DATES)
    .option('--all', 'of every project')
    .option('--force', 'also those with work that was never merged. Worktrees and branches are left as they are')
    .option('--dry-run', 'only say what would be deleted')
    .action(async ({ json, all: allProjects, ...flags }: PruneFlags) => {
      const report = await withHub((hub) => pruneTasks(workContextOf(hub), { ...flags, allProjects }));
      show({ json }, report, () => renderPruned(report));
    });
}
