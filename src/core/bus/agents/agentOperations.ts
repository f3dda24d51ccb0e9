import * as z from 'zod';
import { busOperation, type BusContext } from '../context';
import { mailFor } from '../messages/mailboxes';
import { agentName } from '../nameSchemas';
import { refreshAll, scopesInView } from '../rooms/routing';
import { findAgent } from './agents';
import { introductionSchema } from './caller';
import { roster } from './roster';

const MAX_UNREAD_ON_REGISTERING = 20;

/** With the members of the rooms in view. This is how an agent learns that its project has a room. */
async function listAgents(context: BusContext, projects?: 'all') {
  const scopes = scopesInView(context, projects);
  const note = await refreshAll(scopes);
  const guides = scopes
    .flatMap(({ room }) => room ?? [])
    .map(
      ({ id, address }) =>
        `In room ${id} this machine is ${address}. Mail and tasks for name@${id} go there (*@${id}: all; assignee @${id}: anyone); all else stays here.`,
    );
  return { agents: scopes.flatMap((scope) => scope.agents()), ...note, roomGuide: guides.join('\n') || undefined };
}

export const agentOperations = {
  register: busOperation({
    input: z.object({ name: agentName, role: z.string().max(200).optional(), forSubagent: z.boolean().default(false) }),
    async run(context, { name, role, forSubagent }) {
      context.registry.register(context.caller, context.place, name, role, !forSubagent);
      const { agents, ...note } = await listAgents(context);
      const { messages, remaining } = mailFor(context, name, 'unread', MAX_UNREAD_ON_REGISTERING);
      const agent = agents.find((candidate) => candidate.name === name);
      return { agent, roster: agents, unreadCount: messages.length + remaining, unread: messages, ...note };
    },
  }),

  /** What an agent's hooks or tool calls show. The first one makes it join. */
  presence: busOperation({
    input: introductionSchema.pick({ sessions: true, activity: true, waitingFor: true, place: true }),
    run({ registry, caller }, update) {
      const isNews =
        !caller.name ||
        update.sessions.at(-1) !== caller.sessions.at(-1) ||
        update.place?.project !== caller.place?.project;
      Object.assign(caller, { waitingFor: undefined }, update);
      if (isNews) registry.join(caller);
      registry.changed.fire();
    },
  }),

  agents: busOperation({
    input: z.object({}),
    async run(context) {
      const found = await listAgents(context, context.caller.role === 'person' ? 'all' : undefined);
      return { count: found.agents.length, ...found };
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
    input: z.object({ windowMinutes: z.number().min(1).max(1440).default(20) }),
    run(context, { windowMinutes }) {
      const stale = roster(context).filter(
        ({ lastSeen }) => context.bus.now() - Date.parse(lastSeen) > windowMinutes * 60_000,
      );
      return { count: stale.length, stale };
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
