import { foldText } from '../base/text';
import type { Sql } from '../storage/sql';
import { BROADCAST_COUNTS } from './messages/broadcasts';
import { NOTICE_TABLE } from './messages/notices';
import { REPOSITORY_TABLE } from './tasks/moveRules';
import { TASK_TABLES } from './tasks/taskStore';
import { WORK_TABLE } from './tasks/work';

// Free text is stored as JSON, which keeps a NUL or a leading BOM that sql.js would drop.
const TABLES = `
  CREATE TABLE IF NOT EXISTS agents (
    name TEXT PRIMARY KEY,
    role TEXT,
    named INTEGER NOT NULL,        -- it chose its name, and did not just join by itself
    project TEXT,
    branch TEXT,
    joined_at INTEGER NOT NULL,
    joined_after INTEGER NOT NULL, -- the last message before it joined
    last_seen INTEGER NOT NULL,
    renamed_to TEXT                -- mail for a self-joined name follows the agent to the name that it chose
  ) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS agents_by_new_name ON agents (renamed_to) WHERE renamed_to IS NOT NULL;
  CREATE INDEX IF NOT EXISTS agents_by_project ON agents (project);
  CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, name TEXT NOT NULL) WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS sessions_by_name ON sessions (name);

  CREATE TABLE IF NOT EXISTS messages (
    n INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    sender TEXT NOT NULL,
    recipient TEXT NOT NULL,
    content TEXT NOT NULL,
    reply_to TEXT,
    thread TEXT NOT NULL,          -- the id of the thread's first message
    project TEXT,
    stage TEXT NOT NULL            -- of direct mail: sent, delivered, read or dead; else broadcast
  );
  CREATE INDEX IF NOT EXISTS messages_by_recipient ON messages (recipient, stage, n);
  CREATE INDEX IF NOT EXISTS messages_by_sender ON messages (sender);
  CREATE INDEX IF NOT EXISTS messages_by_thread ON messages (thread);
  CREATE TABLE IF NOT EXISTS receipts (
    message INTEGER NOT NULL,
    agent TEXT NOT NULL,
    delivered_at INTEGER NOT NULL,
    read_at INTEGER,
    PRIMARY KEY (message, agent)
  ) WITHOUT ROWID;

  CREATE TABLE IF NOT EXISTS wakes (agent TEXT NOT NULL, at INTEGER NOT NULL);

  CREATE TABLE IF NOT EXISTS claims (
    agent TEXT NOT NULL,
    project TEXT NOT NULL,
    worktree TEXT NOT NULL,
    pattern TEXT NOT NULL,
    note TEXT,
    at INTEGER NOT NULL,
    lapsed INTEGER NOT NULL DEFAULT 0, -- kept until its holder has been told
    PRIMARY KEY (agent, project, pattern)
  ) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS imports (source TEXT PRIMARY KEY, report TEXT NOT NULL);

  -- Records that wait for a room's server, each with the position and time of the last entry that was known of its log.
  CREATE TABLE IF NOT EXISTS outbox (
    n INTEGER PRIMARY KEY, member TEXT NOT NULL, request TEXT NOT NULL, record TEXT NOT NULL, position INTEGER, at INTEGER,
    UNIQUE (member, request)
  );
  -- The agent here that last wrote to a room as each member.
  CREATE TABLE IF NOT EXISTS writers (
    room TEXT NOT NULL, member TEXT NOT NULL UNIQUE, agent TEXT NOT NULL, UNIQUE (room, agent)
  );
  -- In the copy of a room: what became of each entry of its log.
  CREATE TABLE IF NOT EXISTS entries (
    position INTEGER PRIMARY KEY, at INTEGER NOT NULL, sender TEXT NOT NULL, request TEXT, outcome TEXT, event TEXT,
    about TEXT, UNIQUE (sender, request)
  );

  -- Kept by triggers, so that saying how many remain does not get slower as they grow.
  CREATE TABLE IF NOT EXISTS stage_counts (
    recipient TEXT NOT NULL, stage TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (recipient, stage)
  ) WITHOUT ROWID;
  CREATE TRIGGER IF NOT EXISTS count_added AFTER INSERT ON messages BEGIN
    INSERT INTO stage_counts VALUES (new.recipient, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TRIGGER IF NOT EXISTS count_moved AFTER UPDATE OF recipient, stage ON messages BEGIN
    UPDATE stage_counts SET count = count - 1 WHERE recipient = old.recipient AND stage = old.stage;
    INSERT INTO stage_counts VALUES (new.recipient, new.stage, 1) ON CONFLICT DO UPDATE SET count = count + 1;
  END;
  CREATE TRIGGER IF NOT EXISTS count_removed AFTER DELETE ON messages BEGIN
    UPDATE stage_counts SET count = count - 1 WHERE recipient = old.recipient AND stage = old.stage;
    DELETE FROM receipts WHERE message = old.n;
  END;`;

export function prepareBusTables(sql: Sql): void {
  sql.database.exec(TABLES + NOTICE_TABLE + BROADCAST_COUNTS + TASK_TABLES + WORK_TABLE + REPOSITORY_TABLE);
  sql.database.create_function('mentions', (content: string, foldedQuery: string) => {
    const { subject = '', body } = JSON.parse(content) as { subject?: string; body: string };
    return foldText(subject).includes(foldedQuery) || foldText(body).includes(foldedQuery);
  });
}
