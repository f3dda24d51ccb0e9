// The host's own two members of a room: the person, and their agents.
import type { IssuedToken } from '../../core/bus/roomHost/hostFile';
import type { RoomStatus } from '../../core/bus/rooms/roomOperations';
import type { SeatsForm } from '../../webview/pages/rooms/contract';
import type { Editor } from '../editor';
import { invite } from './hosting';
import { joinedRooms, joinRoom } from './membership';

/** The role in its token tells a name of the host's from a guest's, also once the host has left. */
const PERSON = { isPersons: true, role: 'host', usualName: 'host' };
const AGENTS = { isPersons: false, role: 'host-agent', usualName: 'lead' };

/** The names that the host has or had in `room`, or else the usual ones, unless those are a guest's. */
export function suggestSeats(room: string, joined: RoomStatus[], tokens: IssuedToken[]): SeatsForm {
  const issued = tokens.filter(({ projectId }) => projectId === room);
  const nameFor = ({ isPersons, role, usualName }: typeof PERSON) =>
    joined.find((member) => member.projectId === room && (member.isPersons ?? false) === isPersons)?.agentName ??
    issued.findLast((token) => token.role === role)?.agentName ??
    (issued.some(({ agentName }) => agentName === usualName) ? '' : usualName);
  return { room, name: nameFor(PERSON), agent: nameFor(AGENTS) };
}

/** Joins the room at this machine's server under each name that it does not have there yet. */
export async function takeSeats(editor: Editor, folder: string, url: string, { room, name, agent }: SeatsForm) {
  const joined = (await joinedRooms(editor)).filter((member) => member.projectId === room && member.url === url);
  for (const seat of [{ ...PERSON, name }, ...(agent ? [{ ...AGENTS, name: agent }] : [])]) {
    const has = joined.some(
      ({ agentName, isPersons = false }) => agentName === seat.name && isPersons === seat.isPersons,
    );
    if (!has) await joinRoom(editor, folder, await invite(editor, room, seat.name, seat.role), seat.isPersons);
  }
}
