import type { Sql } from '../../storage/sql';
import type { Status } from './task';
import { taskCountsOf } from './taskCounts';
import { AWAITS_MERGE } from './taskStore';

/** What the indexes can tell of a task. */
export interface TaskFilter {
  statuses: readonly Status[];
  /** Of the tasks that are done, only those that await their merge. */
  isUnmergedOnly?: boolean;
  /** A task with no project belongs to all. */
  projects?: string[];
  /** An empty name is nobody. */
  assignees?: string[];
  creators?: string[];
}

interface Match {
  row: number;
  updatedAt: string;
}

/**
 * The rows of the `limit` tasks that were updated last, the latest last, and how many match in all. Each state of each project is
 * one run of an index, of which only the end is read.
 */
export function latestTaskRows(sql: Sql, filter: TaskFilter, limit = Infinity): { rows: number[]; total: number } {
  const { statuses, isUnmergedOnly, projects, assignees, creators } = filter;
  const parties = combinations([...new Set(assignees ?? [undefined])], [...new Set(creators ?? [undefined])]);
  const groups = parties
    .flatMap(([assignee, creator]) =>
      taskCountsOf(sql, assignee, creator).map((group) => ({ ...group, assignee, creator })),
    )
    .filter(({ status, project }) => statuses.includes(status) && (!project || (projects?.includes(project) ?? true)));

  const runs = groups.map(({ status, project, assignee, creator, count }) => {
    const columns = Object.entries({ status, project, assignee, created_by: creator }).filter(
      ([, value]) => value !== undefined,
    );
    const isToMerge = isUnmergedOnly && status === 'done';
    const conditions = columns.map(([column]) => `${column} IS ?`).join(' AND ');
    const from = isToMerge ? `tasks NOT INDEXED WHERE ${AWAITS_MERGE} AND ${conditions}` : `tasks WHERE ${conditions}`;
    const values = columns.map(([, value]) => value || undefined);
    const query = `SELECT rowid row, updated_at updatedAt FROM ${from} ORDER BY updated_at DESC, rowid DESC LIMIT ?`;
    return {
      matches: sql.all<Match>(query, ...values, Math.min(limit, count)),
      total: isToMerge ? sql.number(`SELECT count(*) FROM ${from}`, ...values) : count,
    };
  });
  const matches = runs
    .flatMap((run) => run.matches)
    .sort((a, b) => Number(a.updatedAt > b.updatedAt) - Number(a.updatedAt < b.updatedAt) || a.row - b.row);
  return { rows: matches.slice(-limit).map(({ row }) => row), total: runs.reduce((sum, { total }) => sum + total, 0) };
}

const combinations = <First, Second>(firsts: First[], seconds: Second[]): [First, Second][] =>
  firsts.flatMap((first) => seconds.map((second): [First, Second] => [first, second]));
