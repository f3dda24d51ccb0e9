import * as z from 'zod';
import { flatMapInSlices } from '../base/timeSlicer';
import type { AgentRow } from './agents/agents';
import { describeAgent } from './agents/roster';
import { activeClaims } from './claims/claims';
import { busOperation } from './context';
import type { MessageRow } from './messages/messageRow';
import { withReceipts } from './messages/messages';
import { STATUSES } from './tasks/task';
import { latestTaskRows } from './tasks/taskSearch';
import { allWorkflows, taskInRow } from './tasks/taskStore';
import { workOf } from './tasks/work';

const EXPORT_PAGE = 500;

/** The parts of an export, which hub/exportBus.ts puts together. */
export const exportOperations = {
  /** All that is not mail. The tasks may be too many for one reply, so their rows are for `exportTasks`. */
  exportStart: busOperation({
    input: z.object({}),
    async run(context) {
      const { sql } = context.bus;
      const taskRows = latestTaskRows(sql, { statuses: STATUSES }).rows;
      const agents = await flatMapInSlices(sql.all<AgentRow>('SELECT * FROM agents'), (row) => [
        { type: 'agent', ...describeAgent(context, row), renamedTo: row.renamed_to },
      ]);
      const workflows = allWorkflows(sql).map((workflow) => ({ type: 'workflow', ...workflow }));
      const claims = activeClaims(sql).map((claim) => ({ type: 'claim', ...claim }));
      return { agents, taskRows, others: [...workflows, ...claims] };
    },
  }),

  exportTasks: busOperation({
    input: z.object({ rows: z.array(z.int()) }),
    run: ({ bus: { sql } }, { rows }) =>
      flatMapInSlices(rows, (row) => {
        const task = taskInRow(sql, row);
        return task ? [{ type: 'task', ...task, work: workOf(sql, task) }] : [];
      }),
  }),

  /** One page. Pass `next` back as `after` until there is none. */
  exportMail: busOperation({
    input: z.object({ after: z.int() }),
    run({ bus: { sql } }, { after }) {
      const rows = sql.all<MessageRow>('SELECT * FROM messages WHERE n > ? ORDER BY n LIMIT ?', after, EXPORT_PAGE);
      return { messages: rows.map((row) => ({ type: 'message', ...withReceipts(sql, row) })), next: rows.at(-1)?.n };
    },
  }),
};
