import type { Command } from 'commander';
import { renderProposal, renderRecovery, renderVote, renderWorkflow } from '../core/bus/tasks/render';
import type { Decision } from '../core/bus/tasks/task';
import { withHub } from './connect';
import { show, type JsonOption } from './terminal';

export function addSwarmCommands(program: Command): void {
  const swarm = program.command('swarm').description('Workflows of four roles that vote on one task');
  const command = (usage: string, description: string) =>
    swarm.command(usage).description(description).option('--json', 'print JSON');

  command('create <title>', 'Create a workflow and its task, from architect to coder')
    .requiredOption('-a, --architect <name>')
    .requiredOption('-c, --coder <name>')
    .requiredOption('-r, --reviewer <name>')
    .requiredOption('-q, --qa <name>')
    .action(
      async (
        title: string,
        { json, ...roles }: Record<'architect' | 'coder' | 'reviewer' | 'qa', string> & JsonOption,
      ) => {
        const workflow = await withHub((hub) => hub.call('createWorkflow', { title, ...roles }));
        show({ json }, workflow, () => renderWorkflow(workflow));
      },
    );

  command(
    'propose <workflow> <agent> <action>',
    'Put an action to a vote. Two votes decide it, and a tie passes',
  ).action(async (workflowId: string, proposerAgentId: string, proposedAction: string, options: JsonOption) => {
    const { proposal } = await withHub((hub) =>
      hub.call('proposeInWorkflow', { workflowId, proposerAgentId, proposedAction }),
    );
    show(options, proposal, () => renderProposal(proposal));
  });

  command('vote <proposal> <agent> <decision> [reason]', 'Vote approve, reject or abstain').action(
    async (
      proposalId: string,
      agentId: string,
      decision: Decision,
      justification: string | undefined,
      options: JsonOption,
    ) => {
      const result = await withHub((hub) => hub.call('vote', { proposalId, agentId, decision, justification }));
      show(options, result, () => renderVote(result));
    },
  );

  command('recover', 'Repair imported workflows, and send the notices that were never sent').action(
    async (options: JsonOption) => {
      const result = await withHub((hub) => hub.call('recover', {}));
      show(options, result.report, () => renderRecovery(result));
    },
  );

  command('status', "List this project's workflows")
    .option('--all', 'of every project')
    .action(async (options: { all?: boolean } & JsonOption) => {
      const workflows = await withHub((hub) => hub.call('workflows', { allProjects: options.all }));
      show(options, workflows, () => workflows.map(renderWorkflow).join('\n') || 'No workflows.');
    });
}
