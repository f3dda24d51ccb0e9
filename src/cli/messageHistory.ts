import type { Command } from 'commander';
import { LONGEST_WAIT_MS } from '../core/base/operation';
import { count } from '../core/base/text';
import { MAX_LISTED_AGENTS } from '../core/bus/agents/roster';
import { ageOf, renderAgents, renderHistory, renderMessage, renderMessages } from '../core/bus/render';
import type { InputOf, ResultOf } from '../hub/protocol';
import { callHub } from './connect';
import { asNumber, DATES, jsonCommand } from './program';
import { print, show, type JsonOption } from './terminal';

export function addHistoryCommands(msg: Command): void {
  jsonCommand(msg, 'status <id>', 'Show a message, and who has got it and who has acknowledged it').action(
    async (id: string, options: JsonOption) => {
      const status = await callHub('messageStatus', { id });
      show(options, status, () => `${renderMessage(status, 'terminal')}\n${describeFate(status)}`);
    },
  );

  jsonCommand(msg, 'search [query]', "Search everyone's messages, newest first", 'print a JSON array')
    .option('-q, --query <text>', 'the same as the argument')
    .option('-f, --from <name>', 'the sender')
    .option('-t, --to <name>', 'the recipient')
    .option('--since <date>', DATES)
    .option('--until <date>', DATES)
    .option('--limit <count>', 'the most to show', asNumber, 20)
    .action(async (query: string | undefined, { json, ...filters }: InputOf<'searchMessages'> & JsonOption) => {
      const found = await callHub('searchMessages', { query, ...filters });
      show({ json }, found.messages, () => renderHistory(found, 'terminal'));
    });

  jsonCommand(msg, 'thread <id>', 'Show the whole thread of a message', 'print a JSON array').action(
    async (id: string, options: JsonOption) => {
      const { messages } = await callHub('thread', { id });
      show(options, messages, () => renderMessages(messages, 'terminal'));
    },
  );

  jsonCommand(msg, 'agents', 'List the agents: live ones first, then the latest seen', 'print a JSON array')
    .option('--all', 'however many there are, and the expired ones too')
    .action(async ({ all, json }: JsonOption & { all?: boolean }) => {
      // An array has no place for the mark of a cut.
      const { agents, omitted } = await callHub('agents', {
        withExpired: all,
        limit: (all ?? json) ? undefined : MAX_LISTED_AGENTS,
      });
      show({ json }, agents, () => renderAgents(agents, { withUsage: true, omitted }));
    });

  jsonCommand(
    msg,
    'dead [ids...]',
    'List the mail that was set aside: unread for 7 days, to a name that is unknown or gone',
  )
    .option('--purge', 'delete it, or only the given ids')
    .option('--limit <count>', 'the most to show', asNumber, 200)
    .action(async (ids: string[], options: { purge?: boolean; limit: number } & JsonOption) => {
      if (options.purge) {
        const result = await callHub('purgeDead', { ids: ids.length > 0 ? ids : undefined });
        return show(options, result, () => `Deleted ${count(result.purged, 'dead letter')}.`);
      }
      const { messages, total } = await callHub('deadLetters', { limit: options.limit });
      show(options, messages, () =>
        `${renderMessages(messages, 'terminal', 300)}\n${count(total, 'dead letter')}.`.trim(),
      );
    });

  msg
    .command('prune')
    .description('Delete every message from before a date, read or not')
    .requiredOption('--before <date>', DATES)
    .option('--dry-run', 'only count them')
    .action(async (options: { before: string; dryRun?: boolean }) => {
      const { pruned, before } = await callHub('prune', options, { waitMs: LONGEST_WAIT_MS });
      print(`${options.dryRun ? 'Would delete' : 'Deleted'} ${count(pruned, 'message')} from before ${before}.`);
    });
}

function describeFate({ receipts, deadLettered }: ResultOf<'messageStatus'>): string {
  const lines = receipts.map(
    ({ agent, deliveredAt = '', readAt }) =>
      `${agent}: delivered ${ageOf(deliveredAt)}, ${readAt ? `acknowledged ${ageOf(readAt)}` : 'not acknowledged'}`,
  );
  return [...lines, ...(deadLettered ? ['Set aside as a dead letter.'] : [])].join('\n') || 'Not delivered yet.';
}
