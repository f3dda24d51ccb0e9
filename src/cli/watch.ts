import type { Command } from 'commander';
import { setTimeout as sleep } from 'node:timers/promises';
import { asRefusal, Refusal } from '../core/base/errors';
import { systemShell } from '../core/base/platform';
import { abbreviate } from '../core/base/text';
import { MAX_WAIT_SECONDS } from '../core/bus/messages/limits';
import type { Message } from '../core/bus/messages/messages';
import { EVERYONE } from '../core/bus/names';
import { renderMessage } from '../core/bus/render';
import { withHub } from './connect';
import { jsonCommand } from './program';
import { print, warn, type JsonOption } from './terminal';

/** All that is ever typed into a pane. A message's own text would be taken for the user's. */
const NUDGE = 'You have new mail on Agent Oracle. Read it with oracle_msg_inbox.';
/** An Enter that comes along with the text is taken by some clients for part of a paste. */
const ENTER_DELAY_MS = 150;

/** Only a room's messages can be longer, and the system would refuse them in a variable. */
const MAX_VARIABLE_CHARS = 30_000;

interface WatchOptions extends JsonOption {
  agent?: string;
  exec?: string;
  tmux?: string;
  dryRun?: boolean;
}

/** A watch goes on though the hub is stopped or frozen for a while. */
export function ignoreTimeout(error: unknown): undefined {
  if (asRefusal(error).code !== 'hub_timeout') throw error;
}

export function addWatchCommand(msg: Command): void {
  jsonCommand(msg, 'watch', 'Report each message that arrives from now on', 'print one JSON object a line')
    .option('-a, --agent <name>', 'whose mail (default: yours)')
    .option('--exec <command>', 'run this in a shell for each, with ORACLE_MSG_ID, _FROM, _TO, _SUBJECT and _BODY set')
    .option('--tmux <pane>', 'type a fixed nudge into this tmux pane for direct mail')
    .option('--dry-run', 'say what would be run or typed, and do neither')
    .action((options: WatchOptions) =>
      withHub(async (hub) => {
        if (options.tmux) await tmux('has-session', '-t', options.tmux);
        let { agent, cursor, roomCursors } = await hub.call('newMail', { agent: options.agent });
        warn(`Watching the mail of ${agent}.`);
        for (;;) {
          const mail = await hub
            .call('newMail', { agent, after: cursor, roomsAfter: roomCursors }, { waitMs: MAX_WAIT_SECONDS * 1000 })
            .catch(ignoreTimeout);
          if (!mail) continue;
          ({ agent, cursor, roomCursors } = mail);
          await report(mail.messages, { ...options, agent });
        }
      }),
    );
}

async function report(messages: Message[], { agent, json, exec, tmux: pane, dryRun }: WatchOptions): Promise<void> {
  for (const message of messages) {
    print(json ? JSON.stringify(message) : renderMessage(message, 'terminal'));
    if (exec && dryRun) warn(`Would run: ${exec}`);
    else if (exec) await runFor(message, exec, agent);
  }
  if (!pane || messages.every(({ to }) => to === EVERYONE)) return;
  if (dryRun) return warn(`Would type into ${pane}: ${NUDGE}`);
  await tmux('send-keys', '-t', pane, '-l', NUDGE);
  await sleep(ENTER_DELAY_MS);
  await tmux('send-keys', '-t', pane, 'Enter');
}

async function runFor({ id, from, to, subject = '', body }: Message, command: string, agent?: string): Promise<void> {
  const { spawn } = await import('node:child_process');
  // A variable cannot hold a NUL.
  const fields = Object.entries({ ID: id, FROM: from, TO: to, SUBJECT: subject, BODY: body });
  const variables = Object.fromEntries(
    fields.map(([name, value]) => [
      `ORACLE_MSG_${name}`,
      abbreviate(value, MAX_VARIABLE_CHARS).replaceAll('\0', '\uFFFD'),
    ]),
  );
  const child = spawn(command, {
    shell: systemShell(),
    stdio: ['ignore', 'inherit', 'inherit'],
    env: { ...process.env, ...variables, ORACLE_AGENT_NAME: agent },
  });
  const outcome = await new Promise((resolve) => child.on('error', resolve).on('close', resolve));
  if (outcome !== 0) warn(`The command failed for ${id} (${String(outcome)}).`);
}

async function tmux(...args: string[]): Promise<void> {
  const { spawnSync } = await import('node:child_process');
  const { findProgram } = await import('../core/workspace/programs');
  const program = findProgram('tmux', process.env);
  if (!program) throw new Refusal('tmux', '--tmux: tmux could not be run.');
  const { error, status, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  if (error ?? status !== 0) throw new Refusal('tmux', `--tmux: ${error ? 'tmux could not be run' : stderr.trim()}.`);
}
