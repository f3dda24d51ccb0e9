import { readFileSync } from 'node:fs';
import { Option, type Command } from 'commander';
import { decodeText } from '../../core/base/decode';
import { renderLines } from '../../core/base/actions';
import { ignoreMissing, Refusal } from '../../core/base/errors';
import { count, oneLine } from '../../core/base/text';
import { MAX_WAIT_SECONDS } from '../../core/bus/messages/limits';
import { MAX_ROOM_BODY_CHARS } from '../../core/bus/recordVersions';
import { ageOf, renderAcked, renderInbox, renderSent } from '../../core/bus/render';
import { isShutOut } from '../../core/bus/rooms/follower';
import type { RoomStatus } from '../../core/bus/rooms/roomOperations';
import type { InputOf, ResultOf } from '../../hub/protocol';
import { callHub } from '../connect';
import { readBody, withMessageOptions, type MessageOptions } from '../messageOptions';
import { confirmShown } from '../messages';
import { asNumber, jsonCommand } from '../program';
import { defineTaskCommands } from '../tasks';
import { show, warn, type JsonOption } from '../terminal';
import { ignoreTimeout } from '../watch';
import { addTokenCommands } from './daemon';
import { asMember, memberCommand, type Member, type MemberOptions } from './member';
import { printEvent, showInRoom } from './output';

type ConnectOptions = Pick<InputOf<'joinRoom'>, 'project' | 'agent' | 'ca'> & JsonOption & { token?: string };

export function addConnectCommand(program: Command): void {
  jsonCommand(program, 'connect <url>', "Connect this folder's project to a room")
    .requiredOption('--project <id>')
    .requiredOption('--agent <name>')
    .addOption(new Option('--token <token>', 'from oracle team token').env('ORACLE_SWARM_TOKEN'))
    .option('--ca <file>', "the server's certificate or its issuer's, if the system does not trust it")
    .action(async (url: string, { project, agent, token, ca: path, json }: ConnectOptions) => {
      if (!token)
        throw new Refusal('invalid_argument', 'A token is required.', 'Pass --token, or set ORACLE_SWARM_TOKEN.');
      const ca = path && ignoreMissing(() => decodeText(readFileSync(path)));
      if (path && !ca?.includes('BEGIN CERTIFICATE'))
        throw new Refusal('invalid_argument', `--ca ${path} is not a certificate in PEM.`);
      const room = await callHub('joinRoom', { url, project, agent, token, ca }, { waitMs: Infinity });
      show({ json }, room, () => describeRoom(room));
      if (room.movedFrom) warn(`${room.movedFrom} is no longer connected as ${room.address}.`);
      if (room.problem) process.exitCode = 1;
    });
}

function describeRoom(room: RoomStatus): string {
  const { projectId, url, state, address, folder, heldBy, problem, messages, unread, activeTasks, queued } = room;
  return [
    `Room ${projectId} at ${url}: ${state}. This machine is ${address}.`,
    problem && renderLines([problem, ...(room.actions ?? [])]),
    `${count(messages, 'message')}, ${unread} unread, ${queued} queued; ${count(activeTasks, 'active task')}.`,
    room.isPersons
      ? 'That is your own seat, and its mail goes to you.'
      : `Agents in ${folder} write to it as name@${projectId}.${heldBy ? ` Its mail goes to ${heldBy}.` : ''}`,
  ]
    .filter(Boolean)
    .join('\n');
}

const describeMember = ({ name, status, role = '', lastSeen }: ResultOf<'roomStatus'>['agents'][number]): string =>
  `${name}: ${status}, seen ${ageOf(lastSeen)}, role ${JSON.stringify(oneLine(role))}`;

export function addTeamCommands(program: Command): void {
  const team = program.command('team').description('Work in a room with agents on other machines');
  const command = (usage: string, description: string) => memberCommand(team, usage, description);
  const statusOf = (options: MemberOptions) =>
    asMember(options, ({ hub, member }) => hub.call('roomStatus', { member }));
  addTokenCommands(team);

  command('status', 'Show the connection to the room').action(async (options: MemberOptions) => {
    const status = await statusOf(options);
    showInRoom(options, status, () => describeRoom({ ...status, problem: undefined }));
  });

  command('agents', "List the room's members").action(async (options: MemberOptions) => {
    const { agents } = await statusOf(options);
    showInRoom(options, agents, () => agents.map(describeMember).join('\n'));
  });

  command('disconnect', 'Forget the token, and the copy of the room').action(async (options: MemberOptions) => {
    const left = await asMember(options, ({ hub, member }) => hub.call('leaveRoom', { member }));
    const queued = left.queued ? ` Still queued, until it connects again: ${count(left.queued, 'message')}.` : '';
    show(options, left, () => `Disconnected ${left.address}.${queued}`);
  });

  withMessageOptions(command('send', 'Send a message in the room'), 'a member, or "*" for all').action(
    async (options: MemberOptions & MessageOptions) => {
      const { to, subject, replyTo } = options;
      const body = await readBody(options, MAX_ROOM_BODY_CHARS);
      const sent = await asMember(options, ({ hub, room, member, name, id }) =>
        hub.call('roomSend', { room, from: member, to: name(to), body, subject, replyTo: id(replyTo) }),
      );
      showInRoom(options, sent, () => renderSent(sent));
    },
  );

  command('inbox', 'Show unread messages, oldest first')
    .option('--all', 'include those already acknowledged')
    .option('--limit <count>', 'the most to show', asNumber, 50)
    .action(async (options: MemberOptions & { all?: boolean; limit: number }) => {
      await asMember(options, async ({ hub, member }) => {
        const inbox = await hub.call('roomInbox', { agent: member, unreadOnly: !options.all, limit: options.limit });
        showInRoom(options, inbox.messages, () => renderInbox(inbox, 'terminal'));
        return confirmShown(hub, inbox, options.json);
      });
    });

  command('ack <ids...>', 'Mark messages as handled').action(async (ids: string[], options: MemberOptions) => {
    const result = await asMember(options, ({ hub, member, id }) =>
      hub.call('ack', { agent: member, ids: ids.map(id) }),
    );
    show(options, result, () => renderAcked(result));
  });

  command('watch', "Print the room's events, and go on as they come")
    .option('--after <id>', 'start after this event', asNumber, 0)
    .action((options: MemberOptions & { after: number }) => asMember(options, (member) => watch(member, options)));

  const task = team.command('task').description('Hand over work in the room, and review it');
  defineTaskCommands({
    command: (usage, description) => memberCommand(task, usage, description),
    connect: asMember,
    show: showInRoom,
  });
}

async function watch({ hub, room, member }: Member, options: JsonOption & { after: number }): Promise<void> {
  let { after } = options;
  for (let state: string | undefined; ;) {
    const news = await hub
      .call('roomEvents', { member, after, state }, { waitMs: MAX_WAIT_SECONDS * 1000 })
      .catch(ignoreTimeout);
    if (!news) continue;
    const { problem = '', state: now } = news.room;
    if (now === 'online' && state !== now) {
      const createdAt = new Date().toISOString();
      printEvent(
        { id: after, type: 'swarm.connected', projectId: room, agent: member, createdAt, payload: {} },
        options,
      );
    }
    for (const event of news.events) printEvent(event, options);
    if (isShutOut(now) && news.events.length === 0)
      throw new Refusal(`room_${now}`, problem, ...(news.room.actions ?? []));
    if (now === 'unreachable' && state !== now) warn(`${problem} Waiting for it.`);
    // After the last events of a room that has stopped, the next call must not wait.
    after = news.cursor;
    state = isShutOut(now) ? '' : now;
  }
}
