import * as z from 'zod';
import { parseInput } from '../../base/operation';
import { EVERYONE, HUMAN, POSTMASTER } from '../names';
import { memberName } from '../nameSchemas';
import { STATUSES } from '../tasks/task';
import { addressIn, MEMBER_NAME, roomOfId } from './address';
import type { LogEntry } from './transport';

// What a room's log may hold. Members of different releases must accept and skip exactly the same entries, so nothing here
// may change, not even a limit, and neither may the rules that apply it. Anything new needs a higher RECORD_VERSION.

const RECORD_VERSION = 1;
export const MAX_ROOM_BODY_CHARS = 100_000;
export const MAX_ROOM_SUBJECT_CHARS = 300;

/** For each kind, the field that is filled with its sender. Whatever a record says there is dropped. */
export const SENDER_FIELDS = {
  register: 'by',
  send: 'from',
  ack: 'agent',
  createTask: 'createdBy',
  updateTask: 'agent',
  tickTask: 'agent',
  submitTask: 'agent',
  closeTask: 'agent',
  propose: 'proposerAgentId',
  vote: 'agentId',
} as const;

export type RecordType = keyof typeof SENDER_FIELDS;

export interface RoomRecord {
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

/** One that stays inside the project on every system. */
export const relativePath = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !/(^|[\\/])\.\.([\\/]|$)|^[\\/]|^[a-z]:/i.test(path));

function changeSchemas(room: string) {
  const name = z
    .string()
    .refine((text) => ![HUMAN, POSTMASTER].some((reserved) => text === addressIn(room, reserved)), {
      error: `must be an agent: a room has no ${HUMAN} or ${POSTMASTER}`,
    })
    .refine(
      (text) => text.endsWith(`@${room}`) && MEMBER_NAME.test(text.slice(0, -room.length - 1)),
      `must be in room ${room} too, as in name@${room}`,
    );
  const id = z.string().refine((text) => roomOfId(text) === room, `must be in room ${room} too, as in ${room}:m1`);
  const or = (other: string) => z.union([z.literal(other), name], `must be in room ${room} too, as in name@${room}`);
  const text = (limit: number) => z.string().min(1).max(limit);
  const note = z.string().max(2000).optional();
  return {
    register: z.object({ name, role: text(200), named: z.literal(true) }),
    send: z.object({
      to: or(EVERYONE),
      body: text(MAX_ROOM_BODY_CHARS),
      subject: text(MAX_ROOM_SUBJECT_CHARS).optional(),
      replyTo: id.optional(),
      ack: z.boolean().optional(),
    }),
    ack: z.object({ ids: z.array(id).max(500) }),
    createTask: z.object({
      title: text(200),
      description: z.string().max(5000).optional(),
      assignee: name.optional(),
      checklist: z.array(z.object({ text: text(500), command: text(1000).optional() })).max(50),
      dependsOn: z.array(id).max(50),
      parentId: id.optional(),
    }),
    updateTask: z.object({
      id,
      note,
      status: z.enum(STATUSES).optional(),
      assignee: or('').optional(),
      dependsOn: z.array(id).max(50).optional(),
    }),
    tickTask: z.object({
      id,
      index: z.int().min(0),
      done: z.boolean(),
      verification: z
        .object({ exitCode: z.int(), files: text(100).optional(), output: z.string().max(100_000) })
        .optional(),
    }),
    submitTask: z.object({ id, summary: text(2000), changedFiles: z.array(relativePath).max(500).optional() }),
    closeTask: z.object({ id, approved: z.boolean(), note }),
    propose: z.object({
      taskId: id,
      proposedAction: text(5000),
      requiredQuorum: z.int().min(1).max(50),
      approvalThresholdRatio: z.number().min(0).max(1),
    }),
    vote: z.object({
      proposalId: id,
      decision: z.enum(['approve', 'reject', 'abstain']),
      justification: z.string().max(1000),
    }),
  } satisfies Record<RecordType, z.ZodObject>;
}

/** Reads and writes the records of one room. */
export function recordFormat(room: string) {
  const changes = changeSchemas(room);
  const newer = z.object({ v: z.int().gt(RECORD_VERSION) });
  const envelope = z.object({
    v: z.literal(RECORD_VERSION),
    request: z.string().regex(/^[\w.-]{1,100}$/),
    type: z.enum(Object.keys(SENDER_FIELDS) as RecordType[]),
    change: z.unknown(),
  });

  /** Keeps only the fields that may leave this machine. Throws for a name or an id from elsewhere. */
  const make = (type: RecordType, change: object, request: string): RoomRecord => ({
    request,
    type,
    change: parseInput(changes[type], change),
  });

  function read({ position, at, sender, data }: LogEntry): ReadEntry | 'newer' {
    const entry = { position, at, sender: addressIn(room, sender) };
    let json: unknown;
    try {
      json = JSON.parse(data);
    } catch {
      return entry;
    }
    const outer = envelope.safeParse(json).data;
    if (!outer) return newer.safeParse(json).success ? 'newer' : entry;
    const { request, type } = outer;
    // Only the host says who the members are, and it says nothing else.
    const maySend = type === 'register' ? sender === POSTMASTER : memberName.safeParse(sender).data === sender;
    const change = maySend ? changes[type].safeParse(outer.change).data : undefined;
    return change ? { ...entry, record: { request, type, change } } : entry;
  }

  return { make, read };
}

export const writeRecord = (record: RoomRecord): string => JSON.stringify({ v: RECORD_VERSION, ...record });
