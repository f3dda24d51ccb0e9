import * as z from 'zod';
import { flatMapInSlices } from '../../base/timeSlicer';
import { busOperation, type BusContext } from '../context';
import { mailFor } from '../messages/mailboxes';
import { agentName } from '../nameSchemas';
import { refreshAll, scopesInView } from '../rooms/routing';
import { findAgent } from './agents';
import { introductionSchema } from './caller';
import { describeAgent, lastSeenOf, MAX_LISTED_AGENTS, rosterRows, type Agent } from './roster';

const MAX_UNREAD_ON_REGISTERING = 20;

const listInput = z.object({
  limit: z.int().min(1).default(Number.MAX_SAFE_INTEGER),
  withExpired: z.boolean().default(false),
  /** For the editor: only the agents of these projects, and those that have none. */
  projects: z.array(z.string()).optional(),
});

const isOffline = ({ state }: Agent) => Number(state === 'offline');

/** With the members of the rooms in view. This is how an agent learns that its project has a room. */
async function listAgents(context: BusContext, { limit, withExpired, projects }: z.output<typeof listInput>) {
  const scopes = scopesInView(context, projects ?? (context.caller.role === 'person' ? 'all' : undefined));
  const note = await refreshAll(scopes);
  const guides = scopes
    .flatMap(({ room }) => room ?? [])
    .map(
      ({ id, address }) =>
        `In room ${id} this machine is ${address}. Mail and tasks for name@${id} go there (*@${id}: all; assignee @${id}: anyone); all else stays here.`,
    );
  const rows = rosterRows(context, withExpired).filter(
    ({ project }) => !project || (projects?.includes(project) ?? true),
  );
  const local = await flatMapInSlices(rows.slice(0, limit), (row) => [describeAgent(context, row)]);
  const members = scopes.flatMap((scope) => (scope.room ? scope.agents() : []));
  const agents = [...local, ...members].sort((a, b) => isOffline(a) - isOffline(b)).slice(0, limit);
  const omitted = rows.length + members.length - agents.length || undefined;
  return { agents, omitted, ...note, roomGuide: guides.join('\n') || undefined };
}

export const agentOperations = {
  register: busOperation({
    input: z.object({ name: agentName, role: z.string().max(200).optional(), forSubagent: z.boolean().default(false) }),
    async run(context, { name, role, forSubagent }) {
      context.registry.register(context.caller, context.place, name, role, !forSubagent);
      const { agents, ...note } = await listAgents(context, listInput.parse({ limit: MAX_LISTED_AGENTS }));
      const { messages, remaining } = mailFor(context, name, 'unread', MAX_UNREAD_ON_REGISTERING);
      const row = findAgent(context.bus.sql, name);
      const agent = row && describeAgent(context, row);
      return { agent, roster: agents, unreadCount: messages.length + remaining, unread: messages, ...note };
    },
  }),

  /** What an agent's hooks or tool calls show. The first one makes it join. */
  presence: busOperation({
    input: introductionSchema.pick({ sessions: true, activity: true, waitingFor: true, lastStep: true, place: true }),
    run({ registry, caller }, update) {
      const isNews =
        !caller.name ||
        update.sessions.at(-1) !== caller.sessions.at(-1) ||
        update.place?.project !== caller.place?.project;
      Object.assign(caller, { waitingFor: undefined, lastStep: undefined }, update);
      if (update.activity !== 'idle') {
        clearTimeout(caller.turnDue);
        caller.hasRefusedWake = false;
      }
      if (isNews) registry.join(caller);
      registry.changed.fire();
    },
  }),

  agents: busOperation({
    input: listInput,
    async run(context, input) {
      const found = await listAgents(context, input);
      return { count: found.agents.length + (found.omitted ?? 0), ...found };
    },
  }),

  heartbeat: busOperation({
    input: z.object({ name: agentName.optional() }),
    run({ bus, registry, caller, place }, input) {
      const name = registry.actAs(caller, input.name);
      if (findAgent(bus.sql, name)) bus.commit('seen', { names: [name] });
      else registry.register(caller, place, name, undefined, true);
      return { name, active: true, lastSeen: new Date(bus.now()).toISOString() };
    },
  }),

  stale: busOperation({
    input: z.object({ windowMinutes: z.number().min(1).max(1440).default(20), limit: listInput.shape.limit }),
    async run(context, { windowMinutes, limit }) {
      const rows = rosterRows(context).filter(
        (row) => context.bus.now() - lastSeenOf(context.registry, row) > windowMinutes * 60_000,
      );
      const stale = await flatMapInSlices(rows.slice(0, limit), (row) => [describeAgent(context, row)]);
      return { count: rows.length, stale, omitted: rows.length - stale.length || undefined };
    },
  }),

  unregister: busOperation({
    input: z.object({ name: agentName.optional() }),
    run({ bus, registry, caller, request }, input) {
      const name = registry.actAs(caller, input.name);
      const removed = bus.commit('unregister', { name }, request);
      registry.release(name);
      return { name, removed };
    },
  }),
};
