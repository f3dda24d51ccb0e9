import * as z from 'zod';
import { STATUSES, type Status, type Task, type Workflow } from '../tasks/task';
import { listOf, oldName, oldTime, optionalText } from './shapes';

const isoTime = oldTime.transform((time) => new Date(time).toISOString());
const optionalName = optionalText.transform((name) => name?.trim().toLowerCase() || undefined);

const oldProposal = z.object({
  id: z.string(),
  taskId: z.string().catch(''),
  proposerAgentId: oldName,
  proposedAction: z.string(),
  requiredQuorum: z.number().default(2),
  approvalThresholdRatio: z.number().default(0.66),
  status: z.enum(['pending', 'approved', 'rejected']),
  createdAt: isoTime,
  votes: listOf(
    z.object({
      agentId: oldName,
      decision: z.enum(['approve', 'reject', 'abstain']),
      justification: z.string().catch(''),
      timestamp: isoTime,
    }),
  ),
});

const SYNONYMS: Record<string, Status> = { completed: 'done', complete: 'done', closed: 'done', canceled: 'cancelled' };

/** The old product stored any word as a state. One that we do not know becomes pending, and the history keeps the word. */
function statusOf(word: string): Status {
  const plain = word.trim().toLowerCase().replace(/[ -]/g, '_');
  return (
    STATUSES.find((status) => status === plain) ??
    Object.entries(SYNONYMS).find(([other]) => other === plain)?.[1] ??
    'pending'
  );
}

export const oldTask = z
  .object({
    id: z.string().min(1),
    title: z.string(),
    description: optionalText,
    createdBy: oldName,
    assignee: optionalName,
    status: z.string(),
    parentId: optionalText,
    workflowId: optionalText,
    checklist: listOf(z.object({ text: z.string(), done: z.boolean().default(false) })),
    notes: listOf(z.object({ ts: isoTime, agent: oldName, text: z.string() })),
    proposals: listOf(oldProposal),
    messageIds: listOf(z.string()),
    coordinationEvents: listOf(
      z.looseObject({
        id: z.string(),
        from: oldName,
        to: oldName,
        subject: optionalText,
        body: z.string(),
        status: z.string(),
        messageId: optionalText,
      }),
    ),
    createdAt: isoTime,
    updatedAt: isoTime,
  })
  .transform((task): Task => {
    const step = `had it as ${JSON.stringify(task.status)} when it was imported`;
    const history = [{ ts: task.updatedAt, agent: task.createdBy, step }];
    return { ...task, status: statusOf(task.status), dependsOn: [], history };
  });

export const oldWorkflow = z
  .object({
    id: z.string().min(1),
    title: z.string(),
    status: z.enum(['initializing', 'active', 'blocked', 'completed']).optional().catch(undefined),
    assignedRoles: z
      .object({ architect: optionalName, coder: optionalName, reviewer: optionalName, qa: optionalName })
      .prefault({}),
    proposals: listOf(oldProposal),
    taskIds: listOf(z.string()),
    primaryTaskId: optionalText,
    createdAt: isoTime,
  })
  .transform((workflow): Workflow => ({
    ...workflow,
    status: workflow.status ?? (workflow.taskIds.length > 0 ? 'active' : 'initializing'),
  }));
