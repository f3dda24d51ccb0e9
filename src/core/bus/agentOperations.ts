import * as z from 'zod';
import { busOperation } from './context';
import { mailOf } from './messages';
import { agentName } from './nameSchemas';
import { roster } from './roster';

export const agentOperations = {
  register: busOperation({
    input: z.object({ name: agentName, role: z.string().max(200).optional(), forSubagent: z.boolean().default(false) }),
    run(context, { name, role, forSubagent }) {
      context.directory.register(context.caller, name, role, !forSubagent);
      const agents = roster(context);
      const { messages, remaining } = mailOf(context.bus.sql, name, 'unread', 20);
      const agent = agents.find((candidate) => candidate.name === name);
      return { agent, roster: agents, unreadCount: messages.length + remaining, unread: messages };
    },
  }),
};
