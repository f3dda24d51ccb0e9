import * as z from 'zod';
import { orStringified } from '../../core/base/operation';
import {
  renderProposal,
  renderRecovery,
  renderTask,
  renderTaskChange,
  renderTaskList,
  renderVote,
} from '../../core/bus/tasks/render';
import { taskOperations } from '../../core/bus/tasks/taskOperations';
import { voteOperations } from '../../core/bus/tasks/voteOperations';
import { submitChecked, tickItem } from '../../core/work/checks';
import { busTool } from './busTool';
import { checkTool } from './families';
import { fromChecks } from './translations';

const MAX_LISTED = 100;
const MAX_NOTES_SHOWN = 30;

const item = z.union(
  [z.string(), z.object({ text: z.string(), command: z.string().optional() })],
  'must be text or {text, command}',
);

export const taskTools = [
  busTool({
    name: 'oracle_task_create',
    description: 'Create a task. An item with a command is ticked only by passing it. No assignee: anyone may take it.',
    details: 'See [Tasks](tasks.md) for who may do what.',
    operation: 'createTask',
    input: taskOperations.createTask.input.extend({ checklist: orStringified(z.array(item).max(50)).optional() }),
    translate: fromChecks,
    actor: 'createdBy',
    render: renderTaskChange,
  }),

  busTool({
    name: 'oracle_task_list',
    description: "This project's tasks. ready: those free to take.",
    operation: 'listTasks',
    input: taskOperations.listTasks.input.omit({ projects: true, latest: true, member: true }),
    effect: 'reads',
    render: ({ tasks }) => renderTaskList(tasks, MAX_LISTED),
  }),

  busTool({
    name: 'oracle_task_get',
    description: 'A task in full.',
    operation: 'getTask',
    input: taskOperations.getTask.input,
    effect: 'reads',
    long: true,
    render: ({ task }) => renderTask(task, MAX_NOTES_SHOWN),
  }),

  busTool({
    name: 'oracle_task_update',
    description: 'Add a note, set the state (in_progress takes a free task) or reassign.',
    details: 'An empty `assignee` leaves it for anyone. `review` and `done` are reached only by submit and close.',
    operation: 'updateTask',
    input: taskOperations.updateTask.input,
    mayBeEmpty: ['assignee'],
    actor: 'agent',
    render: renderTaskChange,
  }),

  checkTool({
    name: 'oracle_task_checklist',
    group: 'bus',
    description: 'Tick an item (from 0), running its command if it has one.',
    input: taskOperations.tickTask.input.omit({ verification: true }),
    effect: 'runsCommands',
    async run({ checker, ownName }, input) {
      const data = await tickItem(checker, { ...input, agent: input.agent ?? ownName });
      return { text: renderTaskChange(data), data };
    },
  }),

  checkTool({
    name: 'oracle_task_submit',
    group: 'bus',
    description: 'Submit your task for review, once every item is ticked.',
    details: 'It runs again each check that passed on other files than the present ones.',
    input: taskOperations.submitTask.input.omit({ changedFiles: true }),
    effect: 'runsCommands',
    async run({ checker, ownName }, input) {
      const data = await submitChecked(checker, { ...input, agent: input.agent ?? ownName });
      return { text: renderTaskChange(data), data };
    },
  }),

  busTool({
    name: 'oracle_task_close',
    description: 'Approve or reject a task you created.',
    operation: 'closeTask',
    input: taskOperations.closeTask.input,
    actor: 'agent',
    render: renderTaskChange,
  }),

  busTool({
    name: 'oracle_task_propose',
    description: 'Put an action on a task to a vote.',
    operation: 'propose',
    input: voteOperations.propose.input,
    actor: 'proposerAgentId',
    render: ({ proposal }) => renderProposal(proposal),
  }),

  busTool({
    name: 'oracle_task_vote',
    description: 'Vote on a proposal.',
    operation: 'vote',
    input: voteOperations.vote.input,
    actor: 'agentId',
    render: renderVote,
  }),

  busTool({
    name: 'oracle_coordination_recover',
    description: 'Repair imported workflows.',
    details: 'It relinks their tasks and proposals, and sends notices that were never sent. A second run does nothing.',
    operation: 'recover',
    input: voteOperations.recover.input,
    render: renderRecovery,
  }),
];
