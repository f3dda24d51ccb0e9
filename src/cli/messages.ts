import type { Command } from 'commander';
import { Refusal } from '../core/base/errors';
import { renderAcked, renderInbox, renderSent } from '../core/bus/render';
import type { HubClient } from '../hub/client';
import type { ResultOf } from '../hub/protocol';
import { callHub, withHub } from './connect';
import { readBody, withMessageOptions, type MessageOptions } from './messageOptions';
import { addHistoryCommands } from './messageHistory';
import { asNumber, jsonCommand } from './program';
import { print, show, warn, type JsonOption } from './terminal';
import { addWatchCommand } from './watch';

interface InboxOptions extends JsonOption {
  agent?: string;
  all?: boolean;
  limit: number;
  wait?: boolean;
  timeout: number;
}

export async function confirmShown(
  hub: HubClient,
  inbox: ResultOf<'inbox'>,
  json?: boolean,
): Promise<ResultOf<'inbox'>> {
  if (json && inbox.remaining) warn(`${inbox.remaining} more not shown.`);
  const ids = inbox.messages.map(({ id }) => id);
  // The messages are out already, and a failure to note that takes nothing from them.
  if (ids.length > 0) await hub.call('confirmDelivery', { agent: inbox.agent, ids }).catch(() => undefined);
  return inbox;
}

export function addMessageCommands(program: Command): void {
  const msg = program.command('msg').description('Send and read messages');

  withMessageOptions(jsonCommand(msg, 'send', 'Send a message'), 'an agent, "human", or "*" for all')
    .option('-f, --from <name>', 'the sender (default: you)')
    .option('--ack', 'also acknowledge the message that this answers')
    .action(async (options: MessageOptions & JsonOption & { from?: string; ack?: boolean }) => {
      const { from, to, subject, replyTo, ack } = options;
      if (ack && !replyTo) throw new Refusal('invalid_argument', '--ack needs --reply-to.');
      const body = await readBody(options);
      const sent = await callHub('send', { from, to, body, subject, replyTo, ack });
      show(options, sent, () => renderSent(sent));
    });

  jsonCommand(msg, 'inbox', 'Show unread messages, oldest first', 'print a JSON array')
    .option('-a, --agent <name>', 'whose inbox (default: yours)')
    .option('--all', 'include those already acknowledged')
    .option('--limit <count>', 'the most to show', asNumber, 50)
    .option('--wait', 'wait until there is unread mail')
    .option('--timeout <seconds>', 'how long to wait', asNumber, 120)
    .action(async ({ agent, all, limit, wait, timeout, json }: InboxOptions) => {
      await withHub(async (hub) => {
        const input = { agent, unreadOnly: !all, limit, wait, timeoutSeconds: timeout };
        const inbox = await hub.call('inbox', input, { waitMs: wait ? timeout * 1000 : 0 });
        show({ json }, inbox.messages, () => renderInbox(inbox, 'terminal'));
        return confirmShown(hub, inbox, json);
      });
    });

  msg
    .command('ack')
    .description('Mark messages as handled')
    .argument('[ids...]', 'the messages')
    .option('-a, --agent <name>', 'whose messages (default: yours)')
    .option('--all', 'every unread message')
    .action(async (ids: string[], { agent, all }: { agent?: string; all?: boolean }) => {
      if (Boolean(all) === ids.length > 0) throw new Refusal('invalid_argument', 'Give either message ids or --all.');
      print(renderAcked(all ? await callHub('ackAll', { agent }) : await callHub('ack', { agent, ids })));
    });

  addWatchCommand(msg);
  addHistoryCommands(msg);
}
