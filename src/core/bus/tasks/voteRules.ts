import { Refusal } from '../../base/errors';
import { abbreviate } from '../../base/text';
import type { Transaction } from '../../storage/recordStore';
import type { Sql } from '../../storage/sql';
import { attributed, freshId, notify, recordStep, timeOf } from './steps';
import { describeVotes, isOpen, tallyOf, type Decision, type Proposal, type Task } from './task';
import { findTask, requireTask } from './taskStore';

export function requireProposal(sql: Sql, id: string): { task: Task; proposal: Proposal } {
  const task = findTask(sql, sql.get<{ task: string }>('SELECT task FROM proposals WHERE id = ?', id)?.task);
  const proposal = task?.proposals.find((candidate) => candidate.id === id);
  if (task && proposal) return { task, proposal };
  throw new Refusal('not_found', `proposalId "${id}" names no proposal.`, "Take the id from the task's details.");
}

/** A workflow's first item is its consensus. True if this ticked it. */
export function tickConsensus(task: Task): boolean {
  const [item] = task.checklist;
  const isDue = task.workflowId !== undefined && isOpen(task) && item !== undefined && !item.done && !item.command;
  if (isDue) item.done = true;
  return isDue;
}

export const voteRules = {
  propose(tx: Transaction, draft: Omit<Proposal, 'id' | 'status' | 'createdAt' | 'votes'>): string {
    const task = requireTask(tx.sql, draft.taskId, 'taskId');
    const id = freshId(tx, 'p', 'proposals');
    task.proposals.push({ id, ...draft, status: 'pending', createdAt: timeOf(tx), votes: [] });
    recordStep(tx, task, draft.proposerAgentId, `proposed ${id}`);
    return id;
  },

  /** True if the vote came too late to count. */
  vote(
    tx: Transaction,
    { proposalId, ...vote }: { proposalId: string; agentId: string; decision: Decision; justification: string },
  ): boolean {
    const { task, proposal } = requireProposal(tx.sql, proposalId);
    const { agentId } = vote;
    if (proposal.status !== 'pending') return true;

    proposal.votes = [
      ...proposal.votes.filter((earlier) => earlier.agentId !== agentId),
      { ...vote, timestamp: timeOf(tx) },
    ];
    const { approve, reject } = tallyOf(proposal);
    const steps = [`voted ${vote.decision} on ${proposalId}`];
    if (approve + reject >= proposal.requiredQuorum) {
      proposal.status = approve / (approve + reject) >= proposal.approvalThresholdRatio ? 'approved' : 'rejected';
      steps.push(
        `which ${proposal.status} it`,
        ...(proposal.status === 'approved' && tickConsensus(task) ? ['and ticked item 0'] : []),
      );
      const detail = `${describeVotes(proposal)}: ${attributed(abbreviate(proposal.proposedAction, 500), { createdBy: proposal.proposerAgentId }, agentId)}`;
      const event = `had proposal ${proposalId} ${proposal.status}`;
      notify(tx, task, agentId, task.createdBy, { code: 'decided', event, detail, isLasting: true });
    }
    recordStep(tx, task, agentId, steps.join(', '));
    return false;
  },
};
