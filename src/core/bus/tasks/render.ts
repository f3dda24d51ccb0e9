import { abbreviate, count, oneLine } from '../../base/text';
import { formatUsd } from '../../usage/prices';
import { ageOf, quoted, speakerOf } from '../render';
import { describeVotes, progressOf, type ChecklistItem, type Proposal } from './task';
import type { TaskView } from './taskOperations';
import type { WorkflowView } from './voteOperations';
import type { RecoveryReport } from './workflowRules';

function renderTaskLine(task: TaskView): string {
  const { id, status, title, createdBy, assignee = 'nobody', waitingFor, budgetUsd, spentUsd = 0 } = task;
  const facts = [
    `${createdBy} to ${assignee}`,
    progressOf(task),
    budgetUsd && `${formatUsd(spentUsd)} of ${formatUsd(budgetUsd)}`,
    waitingFor.length > 0 && `waits for ${waitingFor.join(' ')}`,
  ];
  return `${id} ${status} ${JSON.stringify(oneLine(title))} (${facts.filter(Boolean).join(', ')})`;
}

export const renderTaskChange = ({ task, warning }: { task: TaskView; warning?: string }): string =>
  `${renderTaskLine(task)}${warning ? `\nWarning: ${warning}` : ''}`;

export function renderTaskList(tasks: TaskView[], limit = Infinity): string {
  const earlier = Math.max(0, tasks.length - limit);
  return (
    [
      ...(earlier ? [`${count(earlier, 'task')} updated earlier not shown.`] : []),
      ...tasks.slice(earlier).map(renderTaskLine),
    ].join('\n') || 'No tasks.'
  );
}

/** Tells a reviewer whether an item was verified or only stated. */
export function evidenceFor({ done, command, verification }: ChecklistItem): string {
  if (!command) return done ? 'stated' : '';
  if (!verification) return `needs: ${oneLine(command)}`;
  return `${done ? 'verified by' : 'failed'}: ${oneLine(command)}, exit ${verification.exitCode}, ${ageOf(verification.ts)}`;
}

export const renderItem = (item: ChecklistItem): string =>
  `[${item.done ? 'x' : ' '}] ${oneLine(item.text)}${evidenceFor(item) ? ` (${evidenceFor(item)})` : ''}`;

export const renderProposal = (proposal: Proposal): string =>
  `${proposal.id} ${proposal.status} (${describeVotes(proposal)}; quorum ${proposal.requiredQuorum})`;

const renderProposalInFull = (proposal: Proposal): string =>
  `${renderProposal(proposal)}, from ${speakerOf(proposal.proposerAgentId)}:\n${quoted(proposal.proposedAction)}`;

export const renderVote = ({ late, proposal }: { late: boolean; proposal: Proposal }): string =>
  `${late ? 'Your vote came late and does not count. ' : ''}${renderProposal(proposal)}`;

/** With `limit`, only that many of the latest notes and steps. */
export function renderTask(task: TaskView, limit = Infinity): string {
  const { description, parentId, dependsOn, subtasks, changedFiles = [] } = task;
  const latest = <Entry>(entries: Entry[], render: (entry: Entry) => string) => [
    ...(entries.length > limit ? [`(${entries.length - limit} earlier not shown)`] : []),
    ...entries.slice(Math.max(0, entries.length - limit)).map(render),
  ];
  return [
    renderTaskLine(task),
    description && `From ${speakerOf(task.createdBy)}:\n${quoted(description)}`,
    parentId && `Part of ${parentId}`,
    dependsOn.length > 0 && `Depends on ${dependsOn.join(', ')}`,
    subtasks.length > 0 && `Subtasks: ${subtasks.map(({ id, status }) => `${id} ${status}`).join(', ')}`,
    ...task.checklist.map((item, index) => `${index} ${renderItem(item)}`),
    changedFiles.length > 0 && `Changed: ${abbreviate(oneLine(changedFiles.join(', ')), 1000)}`,
    ...latest(task.proposals, renderProposalInFull),
    ...latest(task.notes, ({ ts, agent, text }) => `Note from ${speakerOf(agent)}, ${ageOf(ts)}:\n${quoted(text)}`),
    `History: ${latest(task.history, ({ ts, agent, step }) => `${agent} ${step} (${ageOf(ts)})`).join('; ')}`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function renderWorkflow(workflow: WorkflowView): string {
  const { id, status, title, primaryTaskId, taskStatus, lastError } = workflow;
  const roles = Object.entries(workflow.assignedRoles).map(([role, name]) => `${role} ${name}`);
  const task = taskStatus ? `task ${primaryTaskId ?? ''} ${taskStatus}` : (lastError ?? 'no task');
  return [
    `${id} ${status} ${JSON.stringify(oneLine(title))} (${task}; ${roles.join(', ')})`,
    ...workflow.proposals.map((proposal) => `  ${renderProposal(proposal)}`),
  ].join('\n');
}

export function renderRecovery({ report }: { report: RecoveryReport }): string {
  const { workflowsScanned, workflowsRepaired, tasksCreated, proposalsReconciled, messagesDelivered, errors } = report;
  const done = [
    `${workflowsRepaired} repaired`,
    `${count(tasksCreated, 'task')} created`,
    `${count(proposalsReconciled, 'proposal')} reconciled`,
    `${count(messagesDelivered, 'notice')} sent`,
  ];
  return [
    `${count(workflowsScanned, 'workflow')}: ${done.join(', ')}.`,
    ...errors.map(({ workflowId, error }) => `${workflowId}: ${error}`),
  ].join('\n');
}
