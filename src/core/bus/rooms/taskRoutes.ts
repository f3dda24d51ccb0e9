import { relative, sep } from 'node:path';
import type { BusContext } from '../context';
import { warningAbout } from '../messages/messageOperations';
import { assertMay } from '../tasks/permissions';
import { assertHasChange, assertRunnable, currentTask, taskOperations as local } from '../tasks/taskOperations';
import { assertSubmittable, itemOf } from '../tasks/taskRules';
import { describeVote, voteOperations } from '../tasks/voteOperations';
import { requireProposal } from '../tasks/voteRules';
import { roomOfAddress } from './address';
import { relativePath, type RecordType } from './records';
import type { Room } from './room';
import { inRoom, merged, refreshed, roomNamed, routed, routedById } from './routing';
import { isIn } from './localMembers';

// The bus's operations on tasks, for a machine that may have rooms.

/** Takes a step on one task, and gives the task as it then is. */
const step = (type: RecordType) => (context: BusContext, id: string, input: { id: string; agent?: string }) =>
  context.rooms.members.write(context.caller, id, input.agent, async (room) => {
    await room.takeStep(type, input, context.request);
    return currentTask(inRoom(context, room), input.id);
  });

const roomOfStep = ({ id, agent }: { id: string; agent?: string }) => roomNamed([agent], [id]);

/** No record has a say in where a check runs: it is the caller's own folder, or else the project that was connected. */
const folderFor = ({ caller }: BusContext, room: Room) =>
  (isIn(room, caller) ? caller.place?.root : undefined) ?? room.membership.folder;

/** The task as the server has it, before a check is run for it. */
async function beforeChecking(context: BusContext, id: string, input: { id: string; agent?: string }) {
  const room = context.rooms.members.actIn(context.caller, id, input.agent);
  if (await room.refresh('full')) throw room.stepNotTaken();
  return { room, folder: folderFor(context, room), ...currentTask(inRoom(context, room), input.id) };
}

/** `@room` is nobody in that room. */
const nobodyAs = <Nobody>(assignee: string | undefined, id: string, nobody: Nobody) =>
  assignee === `@${id}` ? nobody : assignee;

export const taskRoutes = {
  createTask: routed(
    local.createTask,
    ({ assignee, createdBy, parentId, dependsOn = [] }) => roomNamed([assignee, createdBy], [parentId, ...dependsOn]),
    (context, id, { checklist = [], dependsOn = [], ...draft }) => {
      assertRunnable(checklist);
      // With no assignee it would leave this machine on the strength of an id alone.
      const assignee = nobodyAs(draft.assignee ?? (roomOfAddress(draft.createdBy) ? undefined : ''), id, undefined);
      return context.rooms.members.write(context.caller, id, draft.createdBy, async (room) => {
        const created = await room.takeStep(
          'createTask',
          { ...draft, assignee, checklist, dependsOn },
          context.request,
        );
        const there = inRoom(context, room);
        const warning = assignee && assignee !== room.address ? warningAbout(there, room.address, assignee) : undefined;
        return { ...currentTask(there, created), warning };
      });
    },
  ),

  listTasks: merged(
    local.listTasks,
    ({ rooms, caller }, { projects, allProjects }) =>
      rooms.members.inView(caller, projects ?? (allProjects ? 'all' : undefined)),
    (context, rooms, input) => {
      const inRooms = rooms.map((room) => {
        // An agent that asks for its own tasks means those of its seat too.
        const taken = (name: string | undefined) =>
          name && context.rooms.members.readBy(context.caller, name).includes(room) ? room.address : name;
        const filters = { ...input, assignee: taken(input.assignee), createdBy: taken(input.createdBy) };
        return local.listTasks.run(inRoom(context, room), filters);
      });
      const lists = [local.listTasks.run(context, input), ...inRooms];
      const tasks = lists.flatMap((list) => list.tasks).sort((a, b) => a.updatedAt.localeCompare(b.updatedAt));
      return { count: lists.reduce((sum, { count }) => sum + count, 0), tasks: tasks.slice(-(input.latest ?? 0)) };
    },
  ),

  roomTasks: {
    input: local.listTasks.input.extend({ member: local.listTasks.input.shape.assignee.unwrap() }),
    async run(
      context: BusContext,
      { member, ...filters }: Parameters<typeof local.listTasks.run>[1] & { member: string },
    ) {
      const room = context.rooms.members.roomFor(context.caller, roomOfAddress(member) ?? '', member);
      return { ...(await refreshed([room], 'full')), ...local.listTasks.run(inRoom(context, room), filters) };
    },
  },

  getTask: routedById(local.getTask),

  updateTask: routed(
    local.updateTask,
    ({ id, agent, assignee, dependsOn = [] }) => roomNamed([agent, assignee], [id, ...dependsOn]),
    (context, id, input) => {
      assertHasChange(input);
      const change = { ...input, assignee: nobodyAs(input.assignee, id, '') };
      return step('updateTask')(context, id, change);
    },
  ),

  tickTask: routed(
    local.tickTask,
    roomOfStep,
    async (context, id, input): Promise<ReturnType<typeof local.tickTask.run>> => {
      if (input.done && !input.verification) {
        const { room, task, folder } = await beforeChecking(context, id, input);
        const { command } = itemOf(task, input.index);
        if (command !== undefined) {
          assertMay(task, room.address, 'tick');
          return { task, toRun: { command, folder } };
        }
      }
      return step('tickTask')(context, id, input);
    },
  ),

  prepareSubmission: routed(local.prepareSubmission, roomOfStep, async (context, id, input) => {
    const { room, task, folder } = await beforeChecking(context, id, input);
    assertSubmittable(room.bus.sql, task, room.address);
    return { task, agent: room.address, folder };
  }),

  submitTask: routed(local.submitTask, roomOfStep, (context, id, input) => {
    const room = context.rooms.members.roomFor(context.caller, id, input.agent);
    const worktree = (isIn(room, context.caller) && context.caller.place?.worktree) || room.membership.folder;
    const change = {
      ...input,
      changedFiles: input.changedFiles
        ?.map((path) => relative(worktree, path).replaceAll(sep, '/'))
        .filter((path) => relativePath.safeParse(path).success),
    };
    return step('submitTask')(context, id, change);
  }),

  closeTask: routed(local.closeTask, roomOfStep, step('closeTask')),

  propose: routed(
    voteOperations.propose,
    ({ taskId, proposerAgentId }) => roomNamed([proposerAgentId], [taskId]),
    ({ rooms, caller, request }, id, draft) =>
      rooms.members.write(caller, id, draft.proposerAgentId, async (room) => {
        const proposalId = await room.takeStep('propose', draft, request);
        return { proposal: requireProposal(room.bus.sql, proposalId).proposal };
      }),
  ),

  vote: routed(
    voteOperations.vote,
    ({ proposalId, agentId }) => roomNamed([agentId], [proposalId]),
    ({ rooms, caller, request }, id, vote) =>
      rooms.members.write(caller, id, vote.agentId, async (room) => {
        const late = await room.takeStep('vote', vote, request);
        return describeVote(room.bus.sql, vote.proposalId, late);
      }),
  ),
};
