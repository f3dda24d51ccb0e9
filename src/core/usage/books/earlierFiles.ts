// Takes in `spending.json` and `savings.json`, which state folders had before format 3. A part that is damaged costs only itself.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { crc32 } from 'node:zlib';
import { parse, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { DAY_MS } from '../../base/clock';
import { ignoreMissing } from '../../base/errors';
import { count } from '../../base/text';
import type { Sql } from '../../storage/sql';
import type { StateFolder } from '../../storage/stateFolder';
import type { Entry, TimelineKind } from './rules';

const idOfMark = (mark: string) => `crc ${mark}`;

/** Those files knew a request by the CRC-32 of its id. */
export const earlierIdOf = (id: string): string => idOfMark(crc32(id).toString(36));

const microsOf = (usd: number) => Math.round(usd * 1e6);

/** Gives what is sound, and counts what is not. */
class Salvage {
  lost = 0;

  one<Value>(schema: z.ZodType<Value>, value: unknown): Value | undefined {
    const { success, data } = schema.safeParse(value);
    if (!success) this.lost++;
    return data;
  }

  each<Value>(schema: z.ZodType<Value>, list: unknown): Value[] {
    return (this.one(z.array(z.unknown()).optional(), list) ?? []).flatMap((item) => {
      const value = this.one(schema, item);
      return value === undefined ? [] : [value];
    });
  }

  fields(object: unknown): Record<string, unknown> {
    return this.one(z.record(z.string(), z.unknown()).optional(), object) ?? {};
  }

  pairs<Value>(schema: z.ZodType<Value>, list: unknown): [string, Value][] {
    return this.each(z.tuple([z.string(), schema]), list);
  }

  numbers(object: unknown): Record<string, number> {
    return Object.fromEntries(this.pairs(z.number(), Object.entries(this.fields(object))));
  }
}

const momentSchema = z.object({ from: z.number(), value: z.string().optional() });
const contextSchema = z.object({ tokens: z.number(), model: z.string(), at: z.number(), lifetimeMs: z.number() });

function spendingEntries(file: Record<string, unknown>, take: Salvage): Entry[] {
  const timeline = (kind: TimelineKind, owner: string, moments: z.output<typeof momentSchema>[]) =>
    moments.map((moment): Entry => ['extend', { kind, owner, ...moment }]);
  return [
    ...take.pairs(z.unknown(), file.conversations).flatMap(([key, value]): Entry[] => {
      const own = take.fields(value);
      const names = take.each(momentSchema, own.names);
      const report = {
        key,
        name: names.at(-1)?.value,
        micros: microsOf(take.one(z.number(), own.usd) ?? 0),
        context: take.one(contextSchema.optional(), own.context),
        at: take.one(z.number().optional(), own.reportedAt),
      };
      return [['report', report], ...timeline('names', key, names)];
    }),
    ...take
      .pairs(z.unknown(), file.work)
      .flatMap(([name, list]) => timeline('work', name, take.each(momentSchema, list))),
    ...take.pairs(z.number(), file.tasks).map(([task, usd]): Entry => ['charge', { task, micros: microsOf(usd) }]),
    ...take
      .each(z.tuple([z.iso.date(), z.number()]), file.days)
      .map(([day, usd]): Entry => ['charge', { at: Date.parse(`${day}T12:00`), micros: microsOf(usd) }]),
    ...take
      .each(z.tuple([z.string().regex(/^\d{1,7}$/), z.unknown()]), file.counted)
      .flatMap(([day, marks]) =>
        Object.entries(take.numbers(marks)).map(([mark, micros]): Entry => [
          'count',
          { id: idOfMark(mark), at: Number(day) * DAY_MS, micros },
        ]),
      ),
    ...take.pairs(z.number(), file.announced).map(([key, percent]): Entry => {
      const [budget = '', limit] = key.split(' ');
      return ['announce', { budget, limitUsd: Number(limit) || 0, round: 0, percent }];
    }),
  ];
}

const savingsEntries = (file: Record<string, unknown>, take: Salvage): Entry[] => [
  ...Object.entries(take.fields(file.days)).map(([day, tally]): Entry => ['save', { day, tally: take.numbers(tally) }]),
  ...take
    .each(z.object({ id: z.string(), tally: z.unknown() }), file.sessions)
    .reverse()
    .map(({ id, tally }): Entry => ['save', { session: id, tally: take.numbers(tally) }]),
  ['save', { files: take.numbers(file.files) }],
];

/** For each of the two that is there and is not in `sql` yet. The files themselves stay as they are. */
export function earlierFiles(state: StateFolder, sql: Sql): { entries: Entry[]; damage?: string }[] {
  return (
    [
      [state.spending, spendingEntries],
      [state.savings, savingsEntries],
    ] as const
  ).flatMap(([path, entriesOf]) => {
    const file = basename(path);
    const isImported = sql.get('SELECT 1 FROM imported WHERE file = ?', file);
    const text = isImported ? undefined : ignoreMissing(() => readFileSync(path, 'utf8'));
    if (text === undefined) return [];
    const errors: ParseError[] = [];
    const take = new Salvage();
    const entries = entriesOf(take.fields(parse(text.replace(/^\uFEFF/, ''), errors)), take);
    const fault = errors.length > 0 ? 'is not whole' : take.lost > 0 && `has ${count(take.lost, 'damaged value')}`;
    return {
      entries: [...entries, ['noteImport', { file }]],
      damage: fault ? `${path} ${fault}. All else in it was taken over, and the file is left as it is.` : undefined,
    };
  });
}
