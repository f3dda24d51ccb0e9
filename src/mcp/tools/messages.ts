import { historyOperations } from '../../core/bus/messages/historyOperations';
import { inboxInput, messageOperations } from '../../core/bus/messages/messageOperations';
import type { Message } from '../../core/bus/messages/messages';
import {
  fitMessages,
  renderAcked,
  renderHistory,
  renderInbox,
  renderMessages,
  renderSent,
} from '../../core/bus/render';
import { busTool } from './busTool';
import { agentTool, type AgentContext } from './families';

/** Cuts an inbox to what one reply can carry, and counts that much as delivered. */
export function handOver<Inbox extends { agent: string; messages: Message[]; remaining: number }>(
  { identity, mailbox, subagent, signal, maxChars }: AgentContext,
  inbox: Inbox,
): Inbox {
  const messages = fitMessages(inbox.messages, maxChars);
  const isForAnother = identity.names.includes(inbox.agent) && !identity.namesReadBy(subagent).includes(inbox.agent);
  if (!signal.aborted && !isForAnother) mailbox.delivered(inbox.agent, messages);
  return {
    ...inbox,
    messages,
    count: messages.length,
    remaining: inbox.remaining + inbox.messages.length - messages.length,
  };
}

export const messageTools = [
  busTool({
    name: 'oracle_msg_send',
    description: 'Send mail to an agent, "human" or "*" (all).',
    details:
      'Mail to an unknown name is kept, with a warning. An unknown `replyTo` is an error. Only `name@room` and `*@room` go to a [room](rooms.md).',
    operation: 'send',
    input: messageOperations.send.input.omit({ ack: true }),
    actor: 'from',
    render: renderSent,
  }),

  agentTool({
    name: 'oracle_msg_inbox',
    group: 'bus',
    description: 'Your mail, oldest first. wait=true blocks until there is some. Does not acknowledge.',
    input: inboxInput,
    effect: 'reads',
    long: true,
    async run(context, input) {
      const agent = input.agent ?? context.ownName;
      const options = { signal: context.signal, waitMs: input.wait ? input.timeoutSeconds * 1000 : 0 };
      const data = handOver(context, await context.hub.call('inbox', { ...input, agent }, options));
      return { text: renderInbox(data, 'model'), data };
    },
  }),

  busTool({
    name: 'oracle_msg_ack',
    description: 'Mark messages as handled.',
    details: 'Unknown and repeated ids are passed over.',
    operation: 'ack',
    input: messageOperations.ack.input,
    actor: 'agent',
    render: renderAcked,
  }),

  busTool({
    name: 'oracle_msg_search',
    description: "Search everyone's past mail. since/until: ISO date or an age like 2h.",
    details: '`query` is a substring of the subject or body, whatever its case and accents. It marks nothing.',
    operation: 'searchMessages',
    input: historyOperations.searchMessages.input,
    effect: 'reads',
    render: renderHistory,
  }),

  agentTool({
    name: 'oracle_msg_thread',
    group: 'bus',
    description: 'The whole thread of a message.',
    input: historyOperations.thread.input,
    effect: 'reads',
    long: true,
    async run({ hub, maxChars }, input) {
      const { messages: all, roomNote } = await hub.call('thread', input);
      const messages = fitMessages(all, maxChars);
      const remaining = all.length - messages.length;
      const note = remaining ? `\n${remaining} later messages did not fit; oracle msg thread shows all.` : '';
      return {
        text: (renderMessages(messages, 'model') || 'It was set aside.') + note,
        data: { count: messages.length, messages, remaining, roomNote },
      };
    },
  }),
];
