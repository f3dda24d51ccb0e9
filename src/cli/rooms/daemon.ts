import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import * as z from 'zod';
import { Refusal } from '../../core/base/errors';
import { parseInput } from '../../core/base/operation';
import { parseTime } from '../../core/base/parseTime';
import { count, formatBytes } from '../../core/base/text';
import { memberName, roomName } from '../../core/bus/nameSchemas';
import type { Daemon } from '../../core/bus/roomHost/daemon';
import type { Listener } from '../../core/bus/roomHost/hostFile';
import { isLoopback, urlsOf } from '../../core/bus/roomHost/serverProcess';
import { DEFAULT_PORT } from '../../core/bus/rooms/memberships';
import { findStateFolder } from '../../core/storage/stateFolder';
import { asNumber, jsonCommand } from '../program';
import { print, show, warn, type JsonOption } from '../terminal';
import { printEvent } from './output';

const port = z.int().min(1).max(65_535);
const startOptions = z.object({
  host: z.string().trim().min(1).optional(),
  port,
  wsPort: port.optional(),
  remote: z.boolean().optional(),
  tlsCert: z.string().optional(),
  tlsKey: z.string().optional(),
});
const tokenOptions = z.object({
  project: roomName,
  agent: memberName,
  role: z.string().trim().min(1).max(200),
  projectName: z.string().trim().min(1).max(200).optional(),
});
const pruneOptions = z.object({
  project: roomName,
  before: z.string(),
  unread: z.boolean().optional(),
  dryRun: z.boolean().optional(),
});

/** It is a bundle of its own, so that no other command pays for it. */
function daemon(): Daemon {
  const host = createRequire(__filename)('./host.js') as { Daemon: typeof Daemon };
  return new host.Daemon(findStateFolder(process.env), __dirname);
}

function listenerFrom(options: unknown): Listener {
  const { remote, tlsCert, tlsKey, ...given } = parseInput(startOptions, options);
  const host = given.host?.replace(/^\[|\]$/g, '') ?? (remote ? '0.0.0.0' : '127.0.0.1');
  if (!remote && !isLoopback(host))
    throw new Refusal('invalid_argument', `${host} is not loopback.`, 'Pass --remote to serve other machines.');
  if (!tlsCert !== !tlsKey) throw new Refusal('invalid_argument', '--tls-cert and --tls-key go together.');
  const missing = [tlsCert, tlsKey].find((path) => path && !existsSync(path));
  if (missing) throw new Refusal('not_found', `${missing} does not exist.`);
  return { ...given, host, tls: tlsCert && tlsKey ? { cert: resolve(tlsCert), key: resolve(tlsKey) } : undefined };
}

async function start(options: JsonOption, inBackground: boolean): Promise<void> {
  process.umask(0o077);
  const wanted = listenerFrom(options);
  const { pid, listener, child } = await daemon().start(wanted, process.env, inBackground);
  const { url, wsUrl } = urlsOf(listener);
  if (!child && (!inBackground || JSON.stringify(urlsOf(wanted)) !== JSON.stringify({ url, wsUrl }))) {
    const message = `The room server is running already, at ${url} (pid ${pid ?? ''}).`;
    throw new Refusal('server_running', message, 'Run oracle daemon stop first.');
  }
  const where = `${url}${wsUrl ? ` and ${wsUrl}` : ''}`;
  show(options, { running: true, pid, url, wsUrl }, () => `The room server is running at ${where} (pid ${pid ?? ''}).`);
  if (!listener.tls) {
    const risk = isLoopback(listener.host)
      ? 'That is safe only on loopback'
      : 'Anyone on the way can read and alter it';
    warn(`Warning: with no TLS certificate, traffic is not encrypted. ${risk}. See --tls-cert and --tls-key.`);
  }
  if (!child || inBackground) return;
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill('SIGINT'));
  const [code] = (await once(child, 'exit')) as [number | null];
  process.exitCode = code ?? 1;
}

export function addDaemonCommands(program: Command): void {
  const group = program.command('daemon').description('Host rooms for other machines, on a nats-server');

  for (const [name, where] of Object.entries({ start: 'background', run: 'foreground' })) {
    jsonCommand(group, name, `Start the server in the ${where}`)
      .option('--host <address>', 'where to listen (default: 127.0.0.1, or with --remote every address)')
      .option('--port <port>', 'for TCP', asNumber, DEFAULT_PORT)
      .option('--ws-port <port>', 'also serve WebSocket, on this port', asNumber)
      .option('--remote', 'allow an address other than loopback')
      .option('--tls-cert <file>', 'a certificate in PEM')
      .option('--tls-key <file>', 'its key')
      .action((options: JsonOption) => start(options, name === 'start'));
  }

  jsonCommand(group, 'status', 'Say whether it runs, and list its rooms and tokens').action(
    async (options: JsonOption) => {
      const status = await daemon().status();
      show(options, status, () =>
        [
          'rooms' in status
            ? `nats-server ${status.serverVersion} is running at ${status.url ?? ''} (pid ${status.pid}).`
            : 'The room server is not running.',
          ...('rooms' in status ? status.rooms : []).map(
            ({ id, records, bytes }) => `Room ${id}: ${count(records, 'record')}, ${formatBytes(bytes)}`,
          ),
          ...status.tokens.map(
            ({ id, agentName, projectId, revokedAt }) =>
              `${id}: ${agentName} in ${projectId}${revokedAt ? ', revoked' : ''}`,
          ),
        ].join('\n'),
      );
    },
  );

  jsonCommand(group, 'stop', 'Stop it. Its rooms are kept').action(async (options: JsonOption) => {
    const pid = await daemon().stop();
    show(options, { stopped: pid !== undefined, pid }, () =>
      pid ? `Stopped the room server (pid ${pid}).` : 'The room server is not running.',
    );
  });

  jsonCommand(group, 'events', 'Print what has happened in its rooms')
    .option('--after <id>', 'only later events; each room counts its own', asNumber, 0)
    .option('--project <id>', 'only this room')
    .action(({ after, project, json }: { after: number; project?: string } & JsonOption) =>
      daemon().events(after, project, (event) => printEvent(event, { json })),
    );

  jsonCommand(group, 'prune', "Delete a room's old mail and finished tasks for every member, and shorten its log")
    .requiredOption('--project <id>', 'the room')
    .requiredOption('--before <date>', 'such as 2026-03-31, or an age such as 90d')
    .option('--unread', 'also delete mail that has not been acknowledged')
    .option('--dry-run', 'only count them')
    .action(prune);
}

async function prune(options: JsonOption): Promise<void> {
  const { project, unread, dryRun, ...given } = parseInput(pruneOptions, options);
  const before = Math.max(0, Math.floor(parseTime('--before', given.before, Date.now())));
  const result = await daemon().prune(project, { before, unread, dryRun });
  const { messages, tasks, keptUnread, sizeBefore, size } = result;
  const date = new Date(before).toISOString();
  show(options, { ...result, before: date }, () =>
    [
      `${dryRun ? 'Would delete' : 'Deleted'} ${count(messages, 'message')} and ${count(tasks, 'task')} from before ${date}.`,
      ...(keptUnread > 0 ? [`Kept ${count(keptUnread, 'unread message')} from then, which --unread deletes too.`] : []),
      ...(dryRun ? [] : [`The log went from ${describeSize(sizeBefore)} to ${describeSize(size)}.`]),
    ].join('\n'),
  );
}

const describeSize = ({ records, bytes }: { records: number; bytes: number }) =>
  `${count(records, 'record')} (${formatBytes(bytes)})`;

export function addTokenCommands(team: Command): void {
  jsonCommand(team, 'token', "On the host: issue a token for one agent in one project's room")
    .requiredOption('--project <id>')
    .requiredOption('--agent <name>')
    .option('--role <role>', 'shown to the other members', 'worker')
    .option('--project-name <name>')
    .action(async (options: JsonOption) => {
      const { project, agent, ...more } = parseInput(tokenOptions, options);
      const issued = await daemon().issue({ projectId: project, agentName: agent, ...more });
      show(options, issued, () =>
        [
          `Token ${issued.id}, for ${agent} in ${project}. It is shown only now:`,
          issued.token,
          `With that in ORACLE_SWARM_TOKEN, its holder runs this in their project's folder${issued.url ? '' : ', once the daemon is started'}:`,
          `oracle connect ${issued.url ?? 'URL'} --project ${project} --agent ${agent}`,
        ].join('\n'),
      );
    });

  team
    .command('token-revoke <id>')
    .description('On the host: revoke a token, and cut its connections')
    .action(async (id: string) => {
      const { agentName, projectId } = await daemon().revoke(id);
      print(`Revoked ${id}, of ${agentName} in ${projectId}.`);
    });
}
