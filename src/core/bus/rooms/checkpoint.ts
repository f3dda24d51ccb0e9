// A checkpoint is all that a room held at one position of its log. The host appends it to that log, gzipped and in parts,
// and can then drop what came before. A member that finds entries missing starts again from it.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';
import { createGunzip, gzipSync } from 'node:zlib';
import * as z from 'zod';
import { ignoreFailure } from '../../base/errors';
import type { Sql } from '../../storage/sql';
import { POSTMASTER } from '../names';
import { RECORD_VERSIONS } from '../recordVersions';
import { newerRecord } from './records';
import { pagesOf, pageStorer, type Page } from './checkpointRows';
import type { RoomLink } from './transport';

/** In base64 this is under a record's limit. */
const PART_BYTES = 600_000;

/** It is no kind of record, so whoever reads the log in order skips it. `v` is the record version that wrote it. */
const partSchema = z.object({
  v: z.int(),
  type: z.literal('checkpoint'),
  position: z.int(),
  index: z.int().min(0),
  count: z.int().min(1),
  data: z.string(),
});

/** The entries that hold the contents of `sql`, a copy that is at `position`. */
export function checkpointParts(sql: Sql, room: string, position: number): string[] {
  const lines = Array.from(pagesOf(sql, room), (page) => Buffer.from(`${JSON.stringify(page)}\n`));
  const bytes = gzipSync(Buffer.concat(lines));
  const count = Math.ceil(bytes.length / PART_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const data = bytes.toString('base64', index * PART_BYTES, (index + 1) * PART_BYTES);
    return JSON.stringify({ v: RECORD_VERSIONS.length, type: 'checkpoint', position, index, count, data });
  });
}

/** The first whole checkpoint that covers all that comes before the entry at `resumesAt`. */
export async function fetchCheckpoint(link: RoomLink, room: string, resumesAt: number): Promise<Buffer[] | undefined> {
  let position = 0;
  let parts: Buffer[] = [];
  for (let after = resumesAt - 1; ;) {
    const [entry] = await link.read('log', after, 1, POSTMASTER);
    if (!entry) return undefined;
    after = entry.position;
    const part = ignoreFailure(() => partSchema.parse(JSON.parse(entry.data)));
    if (!part || part.position < resumesAt - 1) continue;
    if (part.v > RECORD_VERSIONS.length) throw newerRecord(room);
    // A host that was killed leaves one unfinished, and one that had no answer sends a part twice.
    if (part.position !== position) parts = [];
    position = part.position;
    if (part.index === parts.length) parts.push(Buffer.from(part.data, 'base64'));
    if (parts.length === part.count) return parts;
  }
}

/** Fills the empty tables of `sql`, a page at a time. */
export async function unpackCheckpoint(parts: Buffer[], sql: Sql, room: string): Promise<void> {
  const store = pageStorer(sql, room);
  for await (const line of createInterface(Readable.from(parts).pipe(createGunzip())))
    sql.transaction(() => store(JSON.parse(line) as Page));
}
