import * as z from 'zod';
import { flatMapInSlices } from '../base/timeSlicer';
import type { Sql } from '../storage/sql';
import type { AgentRow } from './agents/agents';
import { describeAgent } from './agents/roster';
import { activeClaims } from './claims/claims';
import { busOperation, type BusContext } from './context';
import type { MessageRow } from './messages/messageRow';
import { withReceipts } from './messages/messages';
import { STATUSES } from './tasks/task';
import { latestTaskRows } from './tasks/taskSearch';
import { allWorkflows, taskInRow } from './tasks/taskStore';
import { workOf } from './tasks/work';

const EXPORT_PAGE = 500;

/** What `oracle export` asks for. */
export const exportOperations = {
  exportTasks: busOperation({
    input: z.object({ rows: z.array(z.int()) }),
    run: ({ bus }, { rows }) => exportTasks(bus.sql, rows),
  }),

  /**
   * One page of the whole bus. Pass `next` back as `after` until there is none. The first page has all that is not mail. With
   * `tasksApart` it has the `taskRows` to give to `exportTasks` in place of the tasks, which may be too many for one reply.
   */
  exportBus: busOperation({
    input: z.object({ after: z.int().default(0), tasksApart: z.boolean().default(false) }),
    async run(context, { after, tasksApart }) {
      const { sql } = context.bus;
      const taskRows = after === 0 ? latestTaskRows(sql, { statuses: STATUSES }).rows : [];
      const others = after === 0 ? await exportAllButMail(context, tasksApart ? [] : taskRows) : [];
      const rows = sql.all<MessageRow>('SELECT * FROM messages WHERE n > ? ORDER BY n LIMIT ?', after, EXPORT_PAGE);
      const messages = rows.map((row) => ({ type: 'message', ...withReceipts(sql, row) }));
      return { entries: [...others, ...messages], next: rows.at(-1)?.n, taskRows: tasksApart ? taskRows : undefined };
    },
  }),
};

const exportTasks = (sql: Sql, rows: number[]) =>
  flatMapInSlices(rows, (row) => {
    const task = taskInRow(sql, row);
    return task ? [{ type: 'task', ...task, work: workOf(sql, task) }] : [];
  });

async function exportAllButMail(context: BusContext, taskRows: number[]): Promise<{ type: string }[]> {
  const { sql } = context.bus;
  const agents = await flatMapInSlices(sql.all<AgentRow>('SELECT * FROM agents'), (row) => [
    { type: 'agent', ...describeAgent(context, row), renamedTo: row.renamed_to },
  ]);
  return [
    ...agents,
    ...(await exportTasks(sql, taskRows)),
    ...allWorkflows(sql).map((workflow) => ({ type: 'workflow', ...workflow })),
    ...activeClaims(sql).map((claim) => ({ type: 'claim', ...claim })),
  ];
}
