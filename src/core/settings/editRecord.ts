// The record of what set-up and tuning have changed in settings files.
import { existsSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import * as z from 'zod';
import { describeWriteFailure, Refusal } from '../base/errors';
import { makePrivateFolder, replaceFile } from '../base/replaceFile';
import { newerFileRefusal } from '../storage/format';
import { readJsonFile } from './jsonFile';
import { madeEditSchema } from './reversibleEdits';

/** Format 1 had only the changes of tuning, and no folders. */
const FORMAT = 2;

const recordSchema = z.object({
  format: z.literal([1, FORMAT]).transform(() => FORMAT),
  /** Oldest first. */
  applied: z.array(
    z.object({
      id: z.string(),
      at: z.iso.datetime(),
      edits: z.array(madeEditSchema),
      /** The share of the bill that a change of tuning was to save. */
      promised: z.object({ low: z.number(), high: z.number() }).optional(),
    }),
  ),
  /** The files that held no settings before we changed them: their text, or null for one that did not exist. */
  blankFiles: z.record(z.string(), z.string().nullable()),
  /** What some of those were given to start from. */
  skeletons: z.record(z.string(), z.string()).default({}),
  madeFolders: z.array(z.string()).default([]),
});

export type EditRecord = z.output<typeof recordSchema>;

export function readEditRecord(path: string | undefined): EditRecord {
  if (!path || !existsSync(path))
    return { format: FORMAT, applied: [], blankFiles: {}, skeletons: {}, madeFolders: [] };
  const { value, problem } = readJsonFile(path);
  if (typeof value.format === 'number' && value.format > FORMAT) throw newerFileRefusal(path);
  const record = recordSchema.safeParse(value).data;
  if (record && !problem) return record;
  throw new Refusal(
    'damaged',
    `${path}, the record of what we have changed in your settings, is damaged.`,
    'Nothing was changed. Restore it, or move it away and undo those changes by hand.',
  );
}

export function saveEditRecord(path: string, record: EditRecord): void {
  try {
    if (record.applied.length === 0) return rmSync(path, { force: true });
    makePrivateFolder(dirname(path));
    replaceFile(path, `${JSON.stringify(record, null, 2)}\n`, { durable: true });
  } catch (error) {
    throw new Refusal('storage', `${path} cannot be written: ${describeWriteFailure(error)}.`);
  }
}
