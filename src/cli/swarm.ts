import type { Command } from 'commander';
import { renderProposal, renderRecovery, renderVote, renderWorkflow } from '../core/bus/tasks/render';
import type { Decision } from '../core/bus/tasks/task';
import type { InputOf } from '../hub/protocol';
import { callHub } from './connect';
import { jsonCommand } from './program';
import { show, type JsonOption } from './terminal';

export function addSwarmCommands(program: Command): void {
  const swarm = program.command('swarm').description('Workflows of four roles that vote on one task');

  jsonCommand(swarm, 'create <title>', 'Create a workflow and its task, from architect to coder')
    .requiredOption('-a, --architect <name>')
    .requiredOption('-c, --coder <name>')
    .requiredOption('-r, --reviewer <name>')
    .requiredOption('-q, --qa <name>')
    .action(async (title: string, { json, ...roles }: Omit<InputOf<'createWorkflow'>, 'title'> & JsonOption) => {
      const workflow = await callHub('createWorkflow', { ...roles, title });
      show({ json }, workflow, () => renderWorkflow(workflow));
    });

  jsonCommand(
    swarm,
    'propose <workflow> <agent> <action>',
    'Put an action to a vote. Two votes decide it, and a tie passes',
  ).action(async (workflowId: string, proposerAgentId: string, proposedAction: string, options: JsonOption) => {
    const { proposal } = await callHub('proposeInWorkflow', { workflowId, proposerAgentId, proposedAction });
    show(options, proposal, () => renderProposal(proposal));
  });

  jsonCommand(swarm, 'vote <proposal> <agent> <decision> [reason]', 'Vote approve, reject or abstain').action(
    async (
      proposalId: string,
      agentId: string,
      decision: Decision,
      reason: string | undefined,
      options: JsonOption,
    ) => {
      const result = await callHub('vote', { proposalId, agentId, decision, justification: reason });
      show(options, result, () => renderVote(result));
    },
  );

  jsonCommand(swarm, 'recover', 'Repair imported workflows, and send the notices that were never sent').action(
    async (options: JsonOption) => {
      const result = await callHub('recover', {});
      show(options, result.report, () => renderRecovery(result));
    },
  );

  jsonCommand(swarm, 'status', "List this project's workflows")
    .option('--all', 'of every project')
    .action(async (options: { all?: boolean } & JsonOption) => {
      const workflows = await callHub('workflows', { allProjects: options.all });
      show(options, workflows, () => workflows.map(renderWorkflow).join('\n') || 'No workflows.');
    });
}
