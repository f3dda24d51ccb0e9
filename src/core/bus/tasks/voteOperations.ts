import * as z from 'zod';
import { action } from '../../base/actions';
import { Refusal } from '../../base/errors';
import { busOperation, type BusContext } from '../context';
import { agentAddress, agentName } from '../nameSchemas';
import { scopeOf } from '../rooms/routing';
import { tallyOf, type Workflow } from './task';
import { taskId } from './taskOperations';
import { allWorkflows, findTask, findWorkflow } from './taskStore';
import { requireProposal } from './voteRules';
import { WORKFLOW_VOTE } from './workflowRules';

const proposeInput = z.object({
  taskId,
  proposedAction: z.string().trim().min(1).max(5000),
  requiredQuorum: z.int().min(1).max(50).default(2),
  approvalThresholdRatio: z.number().min(0).max(1).default(0.66),
  proposerAgentId: agentAddress.optional(),
});

async function propose(context: BusContext, { proposerAgentId: actor, ...draft }: z.output<typeof proposeInput>) {
  const scope = scopeOf(context, { actor, ids: [draft.taskId] });
  const id = await scope.write('propose', draft);
  return { proposal: requireProposal(scope.bus.sql, id).proposal };
}

function requireWorkflow({ bus }: BusContext, id: string): Workflow {
  const workflow = findWorkflow(bus.sql, id);
  if (workflow) return workflow;
  throw new Refusal('not_found', `"${id}" names no workflow.`, action('showWorkflows'));
}

function workflowView({ bus }: BusContext, workflow: Workflow) {
  const task = findTask(bus.sql, workflow.primaryTaskId ?? workflow.taskIds[0]);
  const status =
    !task || workflow.status === 'blocked' ? workflow.status : task.status === 'done' ? 'completed' : 'active';
  return { ...workflow, status, proposals: task?.proposals ?? workflow.proposals, taskStatus: task?.status };
}

export type WorkflowView = ReturnType<typeof workflowView>;

export const voteOperations = {
  propose: busOperation({ input: proposeInput, run: propose }),

  vote: busOperation({
    input: z.object({
      proposalId: taskId,
      decision: z.enum(['approve', 'reject', 'abstain']),
      justification: z.string().max(1000).default(''),
      agentId: agentAddress.optional(),
    }),
    async run(context, { agentId: actor, ...vote }) {
      const scope = scopeOf(context, { actor, ids: [vote.proposalId] });
      const late = await scope.write('vote', vote);
      const { proposal } = requireProposal(scope.bus.sql, vote.proposalId);
      const { status, votes, taskId } = proposal;
      return { status, voteCount: votes.length, taskId, late, tally: tallyOf(proposal), proposal };
    },
  }),

  createWorkflow: busOperation({
    input: z.object({
      title: z.string().trim().min(1).max(200),
      architect: agentName,
      coder: agentName,
      reviewer: agentName,
      qa: agentName,
    }),
    run(context, { title, ...assignedRoles }) {
      const { bus, registry, caller, place, request } = context;
      registry.actAs(caller, assignedRoles.architect);
      const id = bus.commit('createWorkflow', { title, assignedRoles, project: place?.project }, request);
      return workflowView(context, requireWorkflow(context, id));
    },
  }),

  proposeInWorkflow: busOperation({
    input: proposeInput
      .pick({ proposedAction: true })
      .extend({ workflowId: taskId, proposerAgentId: agentName.optional() }),
    run(context, { workflowId, ...draft }) {
      const workflow = requireWorkflow(context, workflowId);
      const task = findTask(context.bus.sql, workflow.primaryTaskId ?? workflow.taskIds[0]);
      if (!task) throw new Refusal('not_found', `The task of ${workflowId} is missing.`, action('recoverWorkflows'));
      return propose(context, { ...draft, ...WORKFLOW_VOTE, taskId: task.id });
    },
  }),

  workflows: busOperation({
    input: z.object({ allProjects: z.boolean().default(false) }),
    run: (context, { allProjects }) =>
      allWorkflows(context.bus.sql)
        .filter(({ project }) => allProjects || !project || project === context.place?.project)
        .map((workflow) => workflowView(context, workflow)),
  }),

  recover: busOperation({
    input: z.object({}),
    run: ({ bus, request }) => ({ report: bus.commit('recover', undefined, request) }),
  }),
};
