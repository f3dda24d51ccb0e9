import * as z from 'zod';
import { operationsOn } from '../base/operation';
import type { Books } from './books/books';
import type { Entry } from './books/rules';
import { planReadingSchema, type PlanReading } from './plans';

const READINGS = `SELECT client, minutes AS windowMinutes, percent AS usedPercent, resets_at AS resetsAt, at FROM plan_readings`;

/** It is stored, or lies between two stored ones that say the same. */
function isKnown({ sql }: Books, { client, windowMinutes, usedPercent, resetsAt, at }: PlanReading): boolean {
  return ['at <= ? ORDER BY at DESC', 'at >= ? ORDER BY at'].every((side) => {
    const near = sql.get<PlanReading>(
      `${READINGS} WHERE client = ? AND minutes = ? AND ${side} LIMIT 1`,
      client,
      windowMinutes,
      at,
    );
    return near?.usedPercent === usedPercent && near.resetsAt === resetsAt;
  });
}

const operation = operationsOn<{ books: Books }>();

export const planOperations = {
  /** A reading may be sent any number of times. */
  reportPlan: operation({
    input: z.object({ readings: z.array(planReadingSchema).max(1000) }),
    run: ({ books }, { readings }) =>
      books.enter(
        readings
          // One from the future would hide all that follow it.
          .map((reading) => ({ ...reading, at: Math.min(reading.at, books.now()) }))
          .filter((reading) => !isKnown(books, reading))
          .map((reading): Entry => ['notePlan', reading]),
      ),
  }),

  /** The readings that bear on the present windows or, `withPast`, all that are kept. The oldest comes first. */
  plans: operation({
    input: z.object({ withPast: z.boolean().default(false) }),
    run: ({ books }, { withPast }) =>
      books.sql.all<PlanReading>(
        `${READINGS} WHERE ?1 OR resets_at > ?2 OR at > ?2 - minutes * 60000 ORDER BY at`,
        withPast,
        books.now(),
      ),
  }),
};
