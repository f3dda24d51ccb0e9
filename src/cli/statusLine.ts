import { exec } from 'node:child_process';
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { readStatusLine } from '../clients/claude/statusLine';
import { renderLiveUsage } from '../core/usage/contextGauge';
import { presentWindows, renderPlanLine, type PlanReading } from '../core/usage/plans';
import type { HubClient } from '../hub/client';
import { withHub } from './connect';
import { print } from './terminal';

/** Long enough for a hub to start. */
const HUB_TIMEOUT_MS = 4000;
const USERS_TIMEOUT_MS = 10_000;

export function addStatusLineCommand(program: Command): void {
  program
    .command('statusline')
    .description("For Claude Code's status line: the context, the spend, the cache and the plan's limits")
    .option('--after <command>', 'a status line of your own, which gets the same input and is shown first')
    .action(async ({ after }: { after?: string }) => {
      const input = process.stdin.isTTY ? '' : await text(process.stdin);
      const { usage, readings } = readStatusLine(input, Date.now());
      const [own, known] = await Promise.all([after && outputOf(after, input), share(readings)]);
      // It is the user's own, colours and all.
      if (own) process.stdout.write(`${own}\n`);
      const now = Date.now();
      const lines = [renderLiveUsage(usage), renderPlanLine(presentWindows(known, now), now)];
      print(lines.filter(Boolean).join('\n') || 'no usage yet');
    });
}

/** Gives this session's readings to the hub, and gets those of the others, which may be newer. It does without a hub that fails. */
async function share(readings: PlanReading[]): Promise<PlanReading[]> {
  const [first] = readings;
  if (!first) return [];
  const options = { timeoutMs: HUB_TIMEOUT_MS };
  const exchange = (hub: HubClient) =>
    Promise.all([hub.call('plans', {}, options), hub.call('reportPlan', { readings }, options)]);
  const stored = await withHub(exchange, { role: 'script', sessions: [], chosenName: undefined }).then(
    ([known]) => known,
    () => [],
  );
  return [...stored.filter(({ client }) => client === first.client), ...readings];
}

/** Run as Claude Code would run it, so what it leaves in the background lives on. */
function outputOf(command: string, input: string): Promise<string> {
  const options = { env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined }, timeout: USERS_TIMEOUT_MS };
  return new Promise((resolve) => {
    const { stdin } = exec(command, options, (_, output) => resolve(output.trimEnd()));
    stdin?.on('error', () => undefined).end(input);
  });
}
