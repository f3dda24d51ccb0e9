import * as z from 'zod';
import type { Sql } from '../storage/sql';
import { EVERYONE } from './names';
import type { RoomSchemas } from './nameSchemas';
import type { Permissions } from './rules';
import { reviewComments } from './tasks/comments';
import { editPermissions, taskPermissions } from './tasks/permissions';

/** The kinds of record that a room may hold, each with the field that is filled with its sender. */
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
  pruneRoom: 'by',
} as const;

export type RecordType = keyof typeof SENDER_FIELDS;

/** What one version adds to those before it. */
interface RecordVersion {
  /** What a record may hold in a room. Nothing else leaves the machine. */
  fields: (room: RoomSchemas) => Partial<Record<RecordType, z.ZodRawShape>>;
  permissions?: Permissions;
}

export const MAX_ROOM_BODY_CHARS = 100_000;
export const MAX_ROOM_SUBJECT_CHARS = 300;
export const MAX_PRUNED_RANGES = 20_000;

const text = (limit: number) => z.string().min(1).max(limit);
const note = z.string().max(2000).optional();
const checklist = z.array(z.object({ text: text(500), command: text(1000).optional() })).max(50);
/** A field that no rule goes by, and that can never get its record refused. */
const hint = (schema: z.ZodString) => schema.optional().catch(undefined);

/** One that stays inside the project on every system. */
export const relativePath = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !/(^|[\\/])\.\.([\\/]|$)|^[\\/]|^[a-z]:/i.test(path));

/**
 * Version 1 first. A record is written in the last, and read by its own. Every member must accept and skip the same entries of
 * a log, so a version never changes once it is released, not even a limit. A new field or a tighter permission is a new version.
 */
export const RECORD_VERSIONS: RecordVersion[] = [
  {
    fields: ({ id, name, nameOr }) => ({
      register: { name, role: text(200), named: z.literal(true) },
      send: {
        to: nameOr(EVERYONE),
        body: text(MAX_ROOM_BODY_CHARS),
        subject: text(MAX_ROOM_SUBJECT_CHARS).optional(),
        replyTo: id.optional(),
        ack: z.boolean().optional(),
      },
      ack: { ids: z.array(id).max(500) },
      createTask: {
        title: text(200),
        description: z.string().max(5000).optional(),
        assignee: name.optional(),
        checklist,
        dependsOn: z.array(id).max(50),
        parentId: id.optional(),
      },
      updateTask: {
        id,
        note,
        status: z.enum(['pending', 'in_progress', 'blocked', 'review', 'done', 'cancelled']).optional(),
        assignee: nameOr('').optional(),
        dependsOn: z.array(id).max(50).optional(),
      },
      tickTask: {
        id,
        index: z.int().min(0),
        done: z.boolean(),
        verification: z
          .object({ exitCode: z.int(), files: text(100).optional(), output: z.string().max(100_000) })
          .optional(),
      },
      submitTask: {
        id,
        summary: text(2000),
        changedFiles: z.array(relativePath).max(500).optional(),
        branch: hint(z.string().regex(/^\S{1,300}$/)),
        commit: hint(z.string().regex(/^[0-9a-f]{40,64}$/)),
      },
      closeTask: { id, approved: z.boolean(), note },
      propose: {
        taskId: id,
        proposedAction: text(5000),
        requiredQuorum: z.int().min(1).max(50),
        approvalThresholdRatio: z.number().min(0).max(1),
      },
      vote: {
        proposalId: id,
        decision: z.enum(['approve', 'reject', 'abstain']),
        justification: z.string().max(1000),
      },
    }),
    permissions: taskPermissions,
  },
  {
    fields: () => ({
      updateTask: {
        title: text(200).optional(),
        description: z.string().max(5000).optional(),
        checklist: checklist.optional(),
        unticked: z.array(z.int().min(0)).max(50).optional(),
      },
      closeTask: { comments: reviewComments.optional() },
    }),
    permissions: editPermissions,
  },
  {
    // It also has checkpoints: see rooms/checkpointRows.ts.
    fields: () => ({
      pruneRoom: {
        before: z.int().min(0).max(8e15),
        messages: z.array(z.tuple([z.int(), z.int()])).max(MAX_PRUNED_RANGES),
      },
    }),
  },
  {
    fields: ({ id, name }) => {
      const flag = z.boolean().optional();
      const notice = { id, to: name, code: text(50), event: text(200), detail: note, isQuiet: flag, isLasting: flag };
      return { updateTask: { notices: z.array(z.object(notice)).max(110).optional() } };
    },
  },
];

/** Judges a change by the permissions of `version`. What is about to be written here is judged by the latest. */
export function assertPermitted(sql: Sql, type: string, change: unknown, version = RECORD_VERSIONS.length): void {
  for (const { permissions } of RECORD_VERSIONS.slice(0, version))
    permissions?.[type as keyof Permissions]?.(sql, change as never);
}
