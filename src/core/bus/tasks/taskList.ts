import * as z from 'zod';
import { foldText } from '../../base/text';
import { busOperation } from '../context';
import { agentAddress } from '../nameSchemas';
import { mailboxesOf, refreshAll, scopeOf, scopesInView } from '../rooms/routing';
import type { BusScope } from '../scope';
import { STATUSES } from './task';
import { ACTIVE, AWAITS_MERGE, isReady, selectTasks } from './taskStore';
import { viewOf } from './taskView';

const agent = agentAddress.optional();

/** A task with no project, as an imported one or a room's is, belongs to all. */
export const listTasks = busOperation({
  input: z.object({
    assignee: agent,
    createdBy: agent,
    status: z.enum(STATUSES).optional(),
    activeOnly: z.boolean().default(false),
    ready: z.boolean().default(false),
    search: z.string().max(200).optional(),
    allProjects: z.boolean().default(false),
    /** For the editor: its several projects, and how many of the tasks it shows. */
    projects: z.array(z.string()).optional(),
    latest: z.int().min(1).optional(),
    /** For `oracle team`: only the tasks of this member's room. */
    member: agent,
    /** With `activeOnly`: also those that are approved and not yet merged. */
    unmerged: z.boolean().default(false),
  }),
  async run(context, { assignee, createdBy, status, ready, search, allProjects, projects, latest, member, ...input }) {
    const scopes = member
      ? [scopeOf(context, { actor: member })]
      : scopesInView(context, projects ?? (allProjects ? 'all' : undefined));
    const note = await refreshAll(scopes);
    // An agent that asks for its own tasks means those that it has as a room's member too.
    const namesOf = (name?: string) => name && [name, ...mailboxesOf(context, name).map((box) => box.name)];
    const own = allProjects || !context.place ? undefined : [context.place.project];
    const lists = [namesOf(assignee), namesOf(createdBy), projects ?? own].map((list) => list && JSON.stringify(list));
    const among = (column: string, n: number) => `(?${n} IS NULL OR ${column} IN (SELECT value FROM json_each(?${n})))`;
    const active = input.unmerged ? `(${ACTIVE} OR ${AWAITS_MERGE})` : ACTIVE;
    const where = `${among('assignee', 1)} AND ${among('created_by', 2)} AND (project IS NULL OR ${among('project', 3)})
      AND (?4 IS NULL OR status = ?4) AND ${input.activeOnly || ready ? active : 'true'}
      AND (?5 IS NULL OR task_mentions(document, ?5))`;
    const values = [...lists, status, search && foldText(search)];
    const shown = latest
      ? `id IN (SELECT id FROM tasks WHERE ${where} ORDER BY updated_at DESC LIMIT ${latest})`
      : where;
    const tasks = scopes
      .flatMap((scope) =>
        selectTasks(scope.bus.sql, shown, ...values)
          .filter((task) => !ready || isReady(scope.bus.sql, task))
          .map((task) => viewOf(context, scope, task)),
      )
      .sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
    if (!latest) return { count: tasks.length, tasks, ...note };
    const totalIn = ({ bus }: BusScope) => bus.sql.number(`SELECT count(*) FROM tasks WHERE ${where}`, ...values);
    return { count: scopes.reduce((sum, scope) => sum + totalIn(scope), 0), tasks: tasks.slice(-latest), ...note };
  },
});
