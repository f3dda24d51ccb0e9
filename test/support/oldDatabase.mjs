import initSqlJs from 'sql.js';

const OLD_TABLES = `
  CREATE TABLE coordination_messages (id PRIMARY KEY, ts, from_agent, to_agent, subject, body, reply_to, task_id, workflow_id,
    coordination_event_id, dead_lettered_at);
  CREATE TABLE coordination_message_reads (message_id, agent_name, read_at, PRIMARY KEY (message_id, agent_name));
  CREATE TABLE coordination_agents (name PRIMARY KEY, role, registered_at, last_seen_at);
  CREATE TABLE coordination_tasks (id PRIMARY KEY, record_json);
  CREATE TABLE coordination_workflows (id PRIMARY KEY, record_json);
  CREATE TABLE cost_log (id, amount);`;

/** The bytes of a `runtime/oracle.db` with these rows, by table. */
export async function oldDatabase(tables) {
  const database = new (await initSqlJs()).Database();
  database.exec(`${OLD_TABLES} BEGIN`);
  for (const [table, rows] of Object.entries(tables)) {
    for (const row of rows)
      database.run(
        `INSERT INTO ${table} (${Object.keys(row)}) VALUES (${Object.keys(row).fill('?')})`,
        Object.values(row),
      );
  }
  database.exec('COMMIT');
  return database.export();
}
