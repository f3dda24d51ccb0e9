import type { Command } from 'commander';
import { renderTask, renderTaskChange, renderTaskList } from '../../core/bus/tasks/render';
import { STATUSES, type Status } from '../../core/bus/tasks/task';
import type { TaskView } from '../../core/bus/tasks/taskOperations';
import { submitChecked, tickItem } from '../../core/work/checks';
import { asNumber } from '../program';
import { checkerOf, checklistFrom, withDraftOptions, type CreateOptions, type ListOptions } from '../tasks';
import { asMember, memberCommand, type Member, type MemberOptions } from './member';
import { showInRoom } from './output';

async function change(options: MemberOptions, action: (member: Member) => Promise<{ task: TaskView }>): Promise<void> {
  const result = await asMember(options, action);
  showInRoom(options, result.task, () => renderTaskChange(result));
}

export function addTeamTaskCommands(team: Command): void {
  const task = team.command('task').description('Hand over work in the room, and review it');
  const command = (usage: string, description: string) => memberCommand(task, usage, description);

  withDraftOptions(command('create', 'Create a task')).action((options: MemberOptions & CreateOptions) =>
    change(options, ({ hub, member, name, id }) =>
      hub.call('createTask', {
        title: options.title,
        description: options.description,
        createdBy: member,
        assignee: name(options.assignee),
        checklist: checklistFrom(options),
        parentId: id(options.parent),
        dependsOn: options.dependsOn?.map(id),
      }),
    ),
  );

  command('list', "List the room's tasks")
    .option('--assignee <name>')
    .option('--created-by <name>')
    .option('--status <state>', STATUSES.join(', '))
    .option('--active', 'neither done nor cancelled')
    .option('--ready', 'unassigned, with every dependency done')
    .action(async (options: MemberOptions & ListOptions) => {
      const { assignee, createdBy, status, active: activeOnly, ready } = options;
      const { tasks } = await asMember(options, ({ hub, member, name }) =>
        hub.call('roomTasks', {
          member,
          assignee: name(assignee),
          createdBy: name(createdBy),
          status,
          activeOnly,
          ready,
        }),
      );
      showInRoom(options, tasks, () => renderTaskList(tasks));
    });

  command('get <id>', 'Show a task in full').action(async (given: string, options: MemberOptions) => {
    const found = await asMember(options, ({ hub, id }) => hub.call('getTask', { id: id(given) }));
    showInRoom(options, found.task, () => renderTask(found.task));
  });

  command('update <id>', 'Add a note, set the state, take the task or reassign it')
    .option('--note <text>')
    .option('--status <state>', 'pending, in_progress, blocked or cancelled')
    .option('--assignee <name>', 'reassign it; "" for nobody')
    .action((given: string, options: MemberOptions & { note?: string; status?: Status; assignee?: string }) => {
      const { note, status, assignee } = options;
      return change(options, ({ hub, member, name, id }) =>
        hub.call('updateTask', { id: id(given), agent: member, note, status, assignee: name(assignee) }),
      );
    });

  command('check', 'Tick an item, running its command if it has one')
    .argument('<id>')
    .argument('<index>', 'from 0', asNumber)
    .option('--undo', 'untick it')
    .action((given: string, index: number, options: MemberOptions & { undo?: boolean }) =>
      change(options, ({ hub, member, id }) =>
        tickItem(checkerOf(hub), { id: id(given), index, done: !options.undo, agent: member }),
      ),
    );

  command('submit <id>', 'Submit a task for review')
    .requiredOption('--summary <text>')
    .action((given: string, options: MemberOptions & { summary: string }) =>
      change(options, ({ hub, member, id }) =>
        submitChecked(checkerOf(hub), { id: id(given), summary: options.summary, agent: member }),
      ),
    );

  command('close <id>', 'Approve a task that is in review')
    .option('--reject', 'send it back instead')
    .option('--note <text>')
    .action((given: string, options: MemberOptions & { reject?: boolean; note?: string }) =>
      change(options, ({ hub, member, id }) =>
        hub.call('closeTask', { id: id(given), approved: !options.reject, note: options.note, agent: member }),
      ),
    );
}
