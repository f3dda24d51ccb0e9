import * as z from 'zod';
import { busOperation } from '../context';
import { mailOf } from '../messages/messages';
import { agentName } from '../nameSchemas';
import { findAgent } from './agents';
import { introductionSchema } from './caller';
import { roster } from './roster';

export const MAX_UNREAD_ON_REGISTERING = 20;

export const agentOperations = {
  register: busOperation({
    input: z.object({ name: agentName, role: z.string().max(200).optional(), forSubagent: z.boolean().default(false) }),
    run(context, { name, role, forSubagent }) {
      context.registry.register(context.caller, name, role, !forSubagent);
      const agents = roster(context);
      const { messages, remaining } = mailOf(context.bus.sql, name, 'unread', MAX_UNREAD_ON_REGISTERING);
      const agent = agents.find((candidate) => candidate.name === name);
      return { agent, roster: agents, unreadCount: messages.length + remaining, unread: messages };
    },
  }),

  /** What an agent's hooks or tool calls show. The first one makes it join. */
  presence: busOperation({
    input: introductionSchema.pick({ sessions: true, activity: true, place: true }),
    run({ registry, caller }, update) {
      const isNews =
        !caller.name ||
        update.sessions.at(-1) !== caller.sessions.at(-1) ||
        update.place?.project !== caller.place?.project;
      Object.assign(caller, update);
      if (isNews) registry.join(caller);
      registry.changed.fire();
    },
  }),

  agents: busOperation({
    input: z.object({}),
    run(context) {
      const agents = roster(context);
      return { count: agents.length, agents };
    },
  }),

  heartbeat: busOperation({
    input: z.object({ name: agentName.optional() }),
    run({ bus, registry, caller }, input) {
      const name = registry.actAs(caller, input.name);
      if (findAgent(bus.sql, name)) bus.commit('seen', { names: [name] });
      else registry.register(caller, name, undefined, true);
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
