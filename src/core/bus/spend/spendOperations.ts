import * as z from 'zod';
import { abbreviate, oneLine } from '../../base/text';
import { flatMapInSlices } from '../../base/timeSlicer';
import type { Attribution } from '../../usage/attribution';
import { usageReportSchema } from '../../usage/spending';
import { busOperation } from '../context';
import { reviewedBy } from '../tasks/reviews';
import { findTask } from '../tasks/taskStore';
import { checkBudgets, warnOfUnpriced } from './budgets';
import { resultOf } from './taskResult';

export const spendOperations = {
  reportUsage: busOperation({
    // The queue reports for its workers.
    input: usageReportSchema.extend({ worker: z.string().optional() }),
    run(context, { worker, ...report }) {
      const reviewed = worker && reviewedBy(worker);
      if (reviewed) context.spending.noteWork({ name: worker, task: reviewed, from: 0 });
      const tasks = context.spending.add(report, worker ?? context.caller.name);
      context.registry.changed.fire();
      checkBudgets(context, tasks);
      const unpriced = report.requests.filter((request) => context.spending.prices().isUnpriced(request));
      const models = new Set(unpriced.map(({ model }) => model));
      warnOfUnpriced(context, models, tasks);
      return { unpriced: [...models] };
    },
  }),

  attribution: busOperation({
    input: z.object({}),
    async run({ bus: { sql }, spending }): Promise<Attribution> {
      const renamed = sql.all<{ name: string; renamed_to: string }>(
        'SELECT name, renamed_to FROM agents WHERE renamed_to IS NOT NULL',
      );
      const timelines = spending.timelines();
      const workedOn = new Set(Object.values(timelines.work).flatMap((timeline) => timeline.map(({ value }) => value)));
      const tasks = await flatMapInSlices(workedOn, (id) => {
        const task = findTask(sql, id);
        return task ? [{ id: task.id, title: abbreviate(oneLine(task.title), 40), result: resultOf(task) }] : [];
      });
      return {
        ...timelines,
        renamed: Object.fromEntries(renamed.map(({ name, renamed_to }) => [name, renamed_to])),
        titles: Object.fromEntries(tasks.map(({ id, title }) => [id, title])),
        results: Object.fromEntries(tasks.map(({ id, result }) => [id, result])),
      };
    },
  }),
};
