import type { SqlJsStatic } from 'sql.js';
import type * as z from 'zod';
import { describeError } from '../../base/errors';
import { parseInput } from '../../base/operation';
import { abbreviate } from '../../base/text';
import type { Bus } from '../bus';
import type { ChangeOf } from '../rules';
import type { ImportReport, importRules } from './importRules';
import { describeImports } from './report';
import { oldAgent, oldMessage } from './shapes';
import { openOldDatabase, readOldFolder, readOldTable, type OldItem } from './sources';
import { oldTask, oldWorkflow } from './taskShapes';

/** One kind of thing that the old product stored, both in a folder and in a table. */
interface Kind {
  folder: string;
  table: string;
  query: string;
  /** Stores the items that fit their shape. */
  store: (bus: Bus, items: OldItem[], report: ImportReport) => void;
}

const ITEMS_PER_RECORD = 500;

type ImportType = Exclude<keyof typeof importRules, 'importFinished'>;
type ItemOf<Type extends ImportType> = ChangeOf<Type>['items'][number];

function storing<Type extends ImportType>(
  type: Type,
  shape: z.ZodType<ItemOf<Type>>,
  timeOf: (item: ItemOf<Type>) => number,
): Kind['store'] {
  return (bus, items, report) => {
    const sound = items.flatMap((item) => {
      try {
        if ('value' in item) return [parseInput(shape, item.value)];
        report.skipped.push(item);
      } catch (error) {
        report.skipped.push({ origin: item.origin, problem: describeError(error) });
      }
      return [];
    });
    sound.sort((a, b) => timeOf(a) - timeOf(b));
    for (let at = 0; at < sound.length; at += ITEMS_PER_RECORD)
      report.imported += bus.commit<ImportType>(type, {
        items: sound.slice(at, at + ITEMS_PER_RECORD),
      } as ChangeOf<Type>);
  };
}

const KINDS: Kind[] = [
  {
    folder: 'messages',
    table: 'coordination_messages',
    query: `SELECT id, json_object('id', id, 'ts', ts, 'from', from_agent, 'to', to_agent, 'subject', subject, 'body', body,
      'replyTo', reply_to, 'taskId', task_id, 'workflowId', workflow_id, 'coordinationEventId', coordination_event_id,
      'deadLetteredAt', dead_lettered_at,
      'readBy', json((SELECT json_group_array(agent_name) FROM coordination_message_reads WHERE message_id = id))) json
      FROM coordination_messages`,
    store: storing('importMessages', oldMessage, ({ ts }) => ts),
  },
  {
    folder: 'agents',
    table: 'coordination_agents',
    query: `SELECT name id, json_object('name', name, 'role', role, 'registeredAt', registered_at, 'lastSeen', last_seen_at) json
      FROM coordination_agents`,
    store: storing('importAgents', oldAgent, ({ registeredAt }) => registeredAt),
  },
  {
    folder: 'tasks',
    table: 'coordination_tasks',
    query: 'SELECT id, record_json json FROM coordination_tasks',
    store: storing('importTasks', oldTask, ({ createdAt }) => Date.parse(createdAt)),
  },
  {
    folder: 'swarms',
    table: 'coordination_workflows',
    query: 'SELECT id, record_json json FROM coordination_workflows',
    store: storing('importWorkflows', oldWorkflow, ({ createdAt }) => Date.parse(createdAt)),
  },
];

export const importReports = (bus: Bus): ImportReport[] =>
  bus.sql.all<{ report: string }>('SELECT report FROM imports').map(({ report }) => JSON.parse(report) as ImportReport);

/** Imports what the old product left in `home` and has not been imported yet; with `again`, all of it that is missing. */
export function importOldData(bus: Bus, home: string, engine: SqlJsStatic, again = false): ImportReport[] {
  const done = new Set(again ? [] : importReports(bus).map(({ source }) => source));
  let database: ReturnType<typeof openOldDatabase>;
  const fromTable = ({ table, query }: Kind) => {
    database ??= openOldDatabase(home, engine);
    return database && readOldTable(database, table, query);
  };

  const reports = KINDS.flatMap((kind) => {
    const read = (source: string, items: () => OldItem[] | undefined) => {
      try {
        return done.has(source) ? undefined : items();
      } catch (error) {
        return [{ origin: source, problem: describeError(error) }];
      }
    };
    // The database is the later of the two stores, so it goes first and its version of an id wins.
    const sources = {
      [`runtime/oracle.db: ${kind.table}`]: () => fromTable(kind),
      [`${kind.folder}/`]: () => readOldFolder(home, kind.folder),
    };
    return Object.entries(sources).flatMap(([source, load]) => {
      const items = read(source, load);
      const report: ImportReport = { source, imported: 0, skipped: [] };
      if (items) kind.store(bus, items, report);
      return items ? [report] : [];
    });
  });
  database?.database.close();

  const hasSkipped = !again && reports.some(({ skipped }) => skipped.length > 0);
  const notice = `${abbreviate(describeImports(reports), 15_000)}\nThe originals are untouched in ${home}.`;
  if (reports.length > 0) bus.commit('importFinished', { reports, notice: hasSkipped ? notice : undefined });
  return reports;
}
