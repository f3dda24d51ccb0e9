import * as z from 'zod';
import { abbreviate, oneLine } from '../../base/text';
import type { Attribution } from '../../usage/attribution';
import { usageReportSchema } from '../../usage/spending';
import { busOperation } from '../context';
import { selectTasks } from '../tasks/taskStore';
import { checkBudgets } from './budgets';

export const spendOperations = {
  reportUsage: busOperation({
    input: usageReportSchema,
    run(context, report) {
      const tasks = context.spending.add(report, context.caller.name);
      context.registry.changed.fire();
      checkBudgets(context, tasks);
    },
  }),

  attribution: busOperation({
    input: z.object({}),
    run({ bus: { sql }, spending }): Attribution {
      const renamed = sql.all<{ name: string; renamed_to: string }>(
        'SELECT name, renamed_to FROM agents WHERE renamed_to IS NOT NULL',
      );
      const titles = selectTasks(sql, 'true').map(({ id, title }) => [id, abbreviate(oneLine(title), 40)] as const);
      return {
        ...spending.timelines(),
        renamed: Object.fromEntries(renamed.map(({ name, renamed_to }) => [name, renamed_to])),
        titles: Object.fromEntries(titles),
      };
    },
  }),
};
