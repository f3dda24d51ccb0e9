import type { Command } from 'commander';
import { addressIn, roomOfAddress } from '../../core/bus/rooms/address';
import { withHub } from '../connect';
import { jsonCommand } from '../program';
import type { Session } from '../tasks';
import type { JsonOption } from '../terminal';

export interface MemberOptions extends JsonOption {
  project?: string;
  agent?: string;
}

/** The membership that a `team` command acts under. In such a command names and ids may leave out the room. */
export interface Member extends Session {
  room: string;
  member: string;
}

export const memberCommand = (group: Command, usage: string, description: string): Command =>
  jsonCommand(group, usage, description)
    .option('--project <id>', "the room (default: this project's, or the latest)")
    .option('--agent <name>', 'the member, if this machine has several');

export function asMember<Result>({ project, agent }: MemberOptions, action: (member: Member) => Promise<Result>) {
  return withHub(async (hub) => {
    const { room, member } = await hub.call('chooseRoom', { project, agent });
    return action({
      hub,
      room,
      member,
      name: (given) => (given === undefined || roomOfAddress(given) ? given : addressIn(room, given.trim())),
      id: (given) => (!given || given.includes(':') ? given : `${room}:${given.trim()}`),
    });
  });
}
