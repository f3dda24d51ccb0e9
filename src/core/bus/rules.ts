import type { Transaction } from '../storage/recordStore';
import type { Sql } from '../storage/sql';
import { agentRules, type Registration } from './agents/agents';
import { claimRules } from './claims/claims';
import { importRules } from './legacy/importRules';
import { messageRules } from './messages/messageRules';
import { roomPruneRules } from './rooms/pruneRules';
import { jobRules } from './tasks/jobRules';
import { mergeRules } from './tasks/mergeRules';
import { moveRules } from './tasks/moveRules';
import { pruneRules } from './tasks/pruneRules';
import { renameInTasks, taskRules } from './tasks/taskRules';
import { voteRules } from './tasks/voteRules';
import { workRules } from './tasks/work';
import { workflowRules } from './tasks/workflowRules';

function register(tx: Transaction, registration: Registration): void {
  agentRules.register(tx, registration);
  if (registration.replaces) renameInTasks(tx.sql, registration.replaces, registration.name);
}

/**
 * The bus's kinds of record, and how each is applied. Records outlive releases: add kinds and optional fields, change none.
 * A rule also runs at each replay, so it refuses only what cannot be applied, such as an id that names nothing.
 * Who may write a record is a permission: see recordVersions.ts.
 */
export const RULES = {
  ...agentRules,
  ...messageRules,
  ...claimRules,
  ...importRules,
  ...taskRules,
  ...jobRules,
  ...mergeRules,
  ...moveRules,
  ...pruneRules,
  ...workRules,
  ...voteRules,
  ...workflowRules,
  ...roomPruneRules,
  register,
};

export type ChangeOf<Type extends keyof typeof RULES> = Parameters<(typeof RULES)[Type]>[1];
export type RuleResult<Type extends keyof typeof RULES> = ReturnType<(typeof RULES)[Type]>;

/** For some kinds of record, a function that throws unless the change may be written. */
export type Permissions = { [Type in keyof typeof RULES]?: (sql: Sql, change: ChangeOf<Type>) => void };
