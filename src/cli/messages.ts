import { Option, type Command } from 'commander';
import { Refusal } from '../core/base/errors';
import { renderAcked, renderInbox, renderSent } from '../core/bus/render';
import type { HubClient } from '../hub/client';
import type { ResultOf } from '../hub/protocol';
import { withHub } from './connect';
import { readBody } from './messageBody';
import { addHistoryCommands } from './messageHistory';
import { asNumber } from './program';
import { print, show, warn } from './terminal';
import { addWatchCommand } from './watch';

interface SendOptions {
  from?: string;
  to: string;
  body?: string;
  bodyFile?: string;
  subject?: string;
  replyTo?: string;
  ack?: boolean;
  json?: boolean;
}

interface InboxOptions {
  agent?: string;
  all?: boolean;
  limit: number;
  json?: boolean;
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

  msg
    .command('send')
    .description('Send a message')
    .option('-f, --from <name>', 'the sender (default: you)')
    .requiredOption('-t, --to <name>', 'an agent, "human", or "*" for all')
    .option('-b, --body <text>', 'the text, or - to read it from standard input')
    .addOption(new Option('--body-file <file>', 'a UTF-8 file with the text').conflicts('body'))
    .option('-s, --subject <text>', 'a subject')
    .option('--reply-to <id>', 'the message that this answers')
    .option('--ack', 'also acknowledge the message that this answers')
    .option('--json', 'print JSON')
    .action(async (options: SendOptions) => {
      const { from, to, subject, replyTo, ack } = options;
      if (ack && !replyTo) throw new Refusal('invalid_argument', '--ack needs --reply-to.');
      const body = await readBody(options);
      const sent = await withHub((hub) => hub.call('send', { from, to, body, subject, replyTo, ack }));
      show(options, sent, () => renderSent(sent));
    });

  msg
    .command('inbox')
    .description('Show unread messages, oldest first')
    .option('-a, --agent <name>', 'whose inbox (default: yours)')
    .option('--all', 'include those already acknowledged')
    .option('--limit <count>', 'the most to show', asNumber, 50)
    .option('--wait', 'wait until there is unread mail')
    .option('--timeout <seconds>', 'how long to wait', asNumber, 120)
    .option('--json', 'print a JSON array')
    .action(async ({ agent, all, limit, wait, timeout, json }: InboxOptions) => {
      await withHub(async (hub) => {
        const input = { agent, unreadOnly: !all, limit, wait, timeoutSeconds: timeout };
        const inbox = await hub.call('inbox', input, { waitMs: wait ? timeout * 1000 : 0 });
        show({ json }, inbox.messages, () => renderInbox(inbox));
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
      print(
        renderAcked(await withHub((hub) => (all ? hub.call('ackAll', { agent }) : hub.call('ack', { agent, ids })))),
      );
    });

  addWatchCommand(msg);
  addHistoryCommands(msg);
}
