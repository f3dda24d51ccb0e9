import { agentOperations } from '../../core/bus/agentOperations';
import { messageOperations } from '../../core/bus/messageOperations';
import { renderAcked, renderAgents, renderInbox, renderSent } from '../../core/bus/render';
import { defineTool } from '../tool';

const register = defineTool({
  name: 'oracle_msg_register',
  group: 'bus',
  description: 'Choose your name. Lists the agents and your unread mail.',
  input: agentOperations.register.input.omit({ forSubagent: true }),
  effect: 'changesBus',
  async run({ hub, origin }, input) {
    const data = await hub.call('register', { ...input, forSubagent: origin.subagent !== undefined });
    const others = data.roster.filter(({ name }) => name !== input.name);
    const inbox = { agent: input.name, messages: data.unread, remaining: data.unreadCount - data.unread.length };
    return {
      text: `You are ${input.name}.\n${others.length ? `${renderAgents(others)}\n` : ''}${renderInbox(inbox)}`,
      data,
    };
  },
});

const send = defineTool({
  name: 'oracle_msg_send',
  group: 'bus',
  description: 'Send mail to an agent, "human" or "*" (all).',
  input: messageOperations.send.input.omit({ ack: true }),
  effect: 'changesBus',
  async run({ hub }, input) {
    const data = await hub.call('send', input);
    return { text: renderSent(data), data };
  },
});

const inbox = defineTool({
  name: 'oracle_msg_inbox',
  group: 'bus',
  description: 'Your mail, oldest first. wait=true blocks until there is some. Does not acknowledge.',
  input: messageOperations.inbox.input,
  effect: 'reads',
  long: true,
  async run({ hub, signal }, input) {
    const data = await hub.call('inbox', input, { signal, waitMs: input.wait ? input.timeoutSeconds * 1000 : 0 });
    return { text: renderInbox(data), data };
  },
});

const ack = defineTool({
  name: 'oracle_msg_ack',
  group: 'bus',
  description: 'Mark messages as handled.',
  input: messageOperations.ack.input,
  effect: 'changesBus',
  async run({ hub }, input) {
    const data = await hub.call('ack', input);
    return { text: renderAcked(data), data };
  },
});

export const messageTools = [register, send, inbox, ack];
