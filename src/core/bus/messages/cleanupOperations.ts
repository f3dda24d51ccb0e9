import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { parseTime } from '../../base/parseTime';
import { timeSlicer } from '../../base/timeSlicer';
import { rowRanges } from '../../storage/rowRanges';
import type { Bus } from '../bus';
import { busOperation } from '../context';
import { runHousekeeping } from '../housekeeping';
import { messageId } from './messageOperations';
import type { MessageRow } from './messageRow';
import { countDead, IS_DEAD, toMessage } from './messages';

const PURGED_PER_RECORD = 500;

/** Dead letters, and the deletion of old mail. */
export const cleanupOperations = {
  deadLetters: busOperation({
    input: z.object({ limit: z.int().min(1).max(1000).default(200) }),
    run(context, { limit }) {
      const { sql } = context.bus;
      runHousekeeping(context);
      const query = `SELECT * FROM messages WHERE ${IS_DEAD} ORDER BY n LIMIT ?`;
      const messages = sql.all<MessageRow>(query, limit).map((row) => toMessage(sql, row));
      return { total: countDead(sql), count: messages.length, messages };
    },
  }),

  purgeDead: busOperation({
    input: z.object({ ids: z.array(messageId).optional() }),
    async run({ bus, request }, { ids }) {
      const purged = ids ? bus.commit('purgeDead', { ids }, request) : await purgeAllDead(bus);
      if (ids && purged === 0) throw new Refusal('not_found', `No dead letter has the id ${ids.join(' or ')}.`);
      return { purged };
    },
  }),

  prune: busOperation({
    input: z.object({ before: z.string(), dryRun: z.boolean().default(false) }),
    async run({ bus }, input) {
      const before = parseTime('before', input.before, bus.now());
      let pruned = 0;
      for await (const range of rowRanges(bus.sql, 'messages')) {
        const old = bus.sql.number(
          'SELECT count(*) FROM messages WHERE at < ? AND n BETWEEN ? AND ?',
          before,
          ...range,
        );
        if (old > 0 && !input.dryRun) bus.commit('prune', { before, range });
        pruned += old;
      }
      return { pruned, before: new Date(before).toISOString() };
    },
  }),
};

async function purgeAllDead(bus: Bus): Promise<number> {
  const slicer = timeSlicer();
  let purged = 0;
  while (countDead(bus.sql) > 0) {
    const rows = bus.sql.all<{ id: string }>(`SELECT id FROM messages WHERE ${IS_DEAD} LIMIT ?`, PURGED_PER_RECORD);
    purged += bus.commit('purgeDead', { ids: rows.map(({ id }) => id) });
    if (slicer.isDue()) await slicer.rest();
  }
  return purged;
}
