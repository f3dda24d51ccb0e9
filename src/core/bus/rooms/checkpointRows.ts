import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Sql } from '../../storage/sql';
import { EVERYONE } from '../names';
import { roomSchemas } from '../nameSchemas';
import { relativePath } from '../recordVersions';
import { reviewComments } from '../tasks/comments';
import { storeTask } from '../tasks/taskStore';

const ROWS_PER_PAGE = 500;
const JSON_COLUMNS = ['content', 'document'];

/** Some rows of one table. */
export interface Page {
  table: string;
  rows: unknown[];
}

/**
 * All that a checkpoint holds, in the order in which it is stored. As with a record, nothing else leaves the host or enters
 * a member. It reads those of every earlier record version, so a new version adds only optional fields, and translates a column.
 */
function tablesOf(room: string) {
  const { id, name, nameOr } = roomSchemas(room);
  const text = z.string();
  const number = z.int();
  const optionalText = z.string().optional();
  const verification = z.object({ exitCode: number, files: optionalText, output: text, ts: text });
  const decision = z.enum(['approve', 'reject', 'abstain']);
  const proposal = z.object({
    id,
    taskId: id,
    proposerAgentId: name,
    proposedAction: text,
    requiredQuorum: number,
    approvalThresholdRatio: z.number(),
    status: z.enum(['pending', 'approved', 'rejected']),
    createdAt: text,
    votes: z.array(z.object({ agentId: name, decision, justification: text, timestamp: text })),
  });
  const task = z.object({
    id,
    title: text,
    description: optionalText,
    createdBy: name,
    assignee: name.optional(),
    status: z.enum(['pending', 'in_progress', 'blocked', 'review', 'done', 'cancelled']),
    parentId: id.optional(),
    dependsOn: z.array(id),
    checklist: z.array(
      z.object({ text, command: optionalText, done: z.boolean(), verification: verification.optional() }),
    ),
    notes: z.array(z.object({ ts: text, agent: name, text, comments: reviewComments.optional() })),
    history: z.array(z.object({ ts: text, agent: name, step: text })),
    proposals: z.array(proposal),
    summary: optionalText,
    changedFiles: z.array(relativePath).optional(),
    branch: optionalText,
    commit: text.regex(/^[0-9a-f]{40,64}$/).optional(),
    messageIds: z.array(id),
    createdAt: text,
    updatedAt: text,
  });
  return {
    last_ids: z.object({ prefix: text, value: number }),
    sqlite_sequence: z.object({ name: z.literal('messages'), seq: number }),
    agents: z.object({ name, role: text, named: number, joined_at: number, joined_after: number, last_seen: number }),
    messages: z.object({
      n: number,
      id,
      at: number,
      sender: name,
      recipient: nameOr(EVERYONE),
      content: z.object({ subject: optionalText, body: text, taskId: id.optional(), code: optionalText }),
      reply_to: id.optional(),
      thread: id,
      stage: z.enum(['sent', 'read', 'broadcast']),
    }),
    receipts: z.object({ message: number, agent: name, delivered_at: number, read_at: number }),
    tasks: z.object({ document: task }),
    entries: z.object({
      position: number,
      at: number,
      sender: text,
      request: optionalText,
      outcome: optionalText,
      event: optionalText,
      about: optionalText,
    }),
  };
}

/** The contents of a copy that has been changed by nothing but the log. */
export function* pagesOf(sql: Sql, room: string): Generator<Page> {
  for (const [table, schema] of Object.entries(tablesOf(room))) {
    const order = table === 'tasks' ? 'rowid' : '1';
    const query = `SELECT ${quotedColumns(schema)} FROM ${table} ORDER BY ${order}`;
    const rows = sql.all<Record<string, unknown>>(query);
    for (const row of rows) {
      for (const column of JSON_COLUMNS) if (column in row) row[column] = JSON.parse(row[column] as string);
      if (!isDeepStrictEqual(schema.safeParse(row).data, row))
        throw new Error(`A checkpoint cannot hold all of this row of ${table}: ${JSON.stringify(row).slice(0, 200)}`);
    }
    for (let start = 0; start < rows.length; start += ROWS_PER_PAGE)
      yield { table, rows: rows.slice(start, start + ROWS_PER_PAGE) };
  }
}

/** Gives the function that stores a page in `sql`, which throws for one that is malformed. */
export function pageStorer(sql: Sql, room: string): (page: Page) => void {
  const tables = tablesOf(room);
  return ({ table, rows }) => {
    if (table === 'tasks') return rows.forEach((row) => storeTask(sql, tables.tasks.parse(row).document));
    const schema: z.ZodObject = tables[z.object(tables).keyof().parse(table)];
    const columns = Object.keys(schema.shape);
    const insert = `INSERT INTO ${table} (${quotedColumns(schema)}) VALUES (${columns.map(() => '?').join(', ')})`;
    for (const given of rows) {
      const row = schema.parse(given);
      const valueOf = (column: string) =>
        JSON_COLUMNS.includes(column) ? JSON.stringify(row[column]) : (row[column] as string | number | undefined);
      sql.run(insert, ...columns.map(valueOf));
    }
  };
}

const quotedColumns = ({ shape }: z.ZodObject) =>
  Object.keys(shape)
    .map((column) => `"${column}"`)
    .join(', ');
