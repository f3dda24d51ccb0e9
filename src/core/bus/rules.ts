import type { Transaction } from '../storage/recordStore';
import { agentRules, type Registration } from './agents/agents';
import { claimRules } from './claims/claims';
import { importRules } from './legacy/importRules';
import { messageRules } from './messages/messageRules';
import { outboxRules } from './rooms/outbox';
import { writerRules } from './rooms/writers';
import { renameInTasks, taskRules } from './tasks/taskRules';
import { voteRules } from './tasks/voteRules';
import { workflowRules } from './tasks/workflowRules';

function register(tx: Transaction, registration: Registration): void {
  agentRules.register(tx, registration);
  if (registration.replaces) renameInTasks(tx.sql, registration.replaces, registration.name);
}

/** Every kind of record, and how it is applied. Records outlive releases: add kinds and optional fields, change none. */
export const RULES = {
  ...agentRules,
  ...messageRules,
  ...claimRules,
  ...importRules,
  ...taskRules,
  ...voteRules,
  ...workflowRules,
  ...outboxRules,
  ...writerRules,
  register,
};
