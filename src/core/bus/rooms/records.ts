import * as z from 'zod';
import { ignoreFailure, Refusal } from '../../base/errors';
import { parseInput } from '../../base/operation';
import { POSTMASTER } from '../names';
import { memberName, roomSchemas } from '../nameSchemas';
import { RECORD_VERSIONS, SENDER_FIELDS, type RecordType } from '../recordVersions';
import { addressIn } from './address';
import type { LogEntry } from './transport';

export interface RoomRecord {
  /** Its version. The first release stored none in its outbox and its copy, which means 1. */
  v?: number;
  /** The same for each resend. */
  request: string;
  type: RecordType;
  change: object;
}

/** An entry of the log once it has been read. One that is malformed has no record. */
export interface ReadEntry {
  position: number;
  at: number;
  sender: string;
  record?: RoomRecord;
}

/** Only the host says who the members are and what is deleted, and it says nothing else. */
const HOST_TYPES: RecordType[] = ['register', 'pruneRoom'];

const versioned = z.object({ v: z.int().min(1) });
const envelope = versioned.extend({
  request: z.string().regex(/^[\w.-]{1,100}$/),
  type: z.enum(Object.keys(SENDER_FIELDS) as RecordType[]),
  change: z.unknown(),
});

/** Reads and writes the records of one room. */
export function recordFormat(room: string) {
  // For each version, the schemas of the kinds that it has.
  const schemas: Partial<Record<string, z.ZodObject>>[] = [];
  for (const { fields } of RECORD_VERSIONS) {
    const earlier = schemas.at(-1);
    const changed = Object.entries(fields(roomSchemas(room))).map(
      ([type, shape]) => [type, (earlier?.[type] ?? z.object({})).extend(shape)] as const,
    );
    schemas.push({ ...earlier, ...Object.fromEntries(changed) });
  }

  /** Keeps only the fields that may leave this machine. Throws for a name or an id from elsewhere. */
  const make = (type: RecordType, given: object, request: string): RoomRecord => ({
    v: schemas.length,
    request,
    type,
    change: parseInput(schemas.at(-1)?.[type] ?? z.never(), given),
  });

  function read({ position, at, sender, data }: LogEntry): ReadEntry | 'newer' {
    const entry = { position, at, sender: addressIn(room, sender) };
    const json = ignoreFailure((): unknown => JSON.parse(data));
    if ((versioned.safeParse(json).data?.v ?? 0) > schemas.length) return 'newer';
    const record = envelope.safeParse(json).data;
    if (!record) return entry;
    const maySend = HOST_TYPES.includes(record.type)
      ? sender === POSTMASTER
      : memberName.safeParse(sender).data === sender;
    const change = maySend ? schemas[record.v - 1]?.[record.type]?.safeParse(record.change).data : undefined;
    return change ? { ...entry, record: { ...record, change } } : entry;
  }

  return { make, read };
}

export function newerRecord(room: string): Refusal {
  const message = `Room ${room} has a record from a newer version of Agent Oracle.`;
  return new Refusal('newer_record', message, 'Update Agent Oracle on this machine.');
}

export const writeRecord = ({ v = 1, ...record }: RoomRecord): string => JSON.stringify({ v, ...record });
