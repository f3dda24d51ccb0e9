import type { Step } from '../storage/recordStore';
import { agentRules, type Registration } from './agents/agents';
import { claimRules } from './claims/claims';
import { housekeepingRules } from './housekeeping';
import { importRules } from './legacy/importRules';
import { messageRules } from './messages/messageRules';
import { outboxRules } from './rooms/outbox';
import { writerRules } from './rooms/writers';
import { renameInTasks, taskRules } from './tasks/taskRules';
import { voteRules } from './tasks/voteRules';
import { workflowRules } from './tasks/workflowRules';

function register(step: Step, registration: Registration): void {
  agentRules.register(step, registration);
  if (registration.replaces) renameInTasks(step.sql, registration.replaces, registration.name);
}

/** Every kind of record, and how it is applied. Records outlive releases: add kinds and optional fields, change none. */
export const RULES = {
  ...agentRules,
  ...messageRules,
  ...claimRules,
  ...housekeepingRules,
  ...importRules,
  ...taskRules,
  ...voteRules,
  ...workflowRules,
  ...outboxRules,
  ...writerRules,
  register,
};
