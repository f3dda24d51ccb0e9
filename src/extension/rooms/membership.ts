import { count } from '../../core/base/text';
import { urlsOf } from '../../core/bus/roomHost/serverProcess';
import { findPlace } from '../../core/workspace/worktree';
import type { Editor } from '../editor';
import { choose, chooseLabel, confirm } from '../prompts';
import { serverStatus } from './hosting';
import type { Invitation } from './invitation';

/** Those of every project. */
export const joinedRooms = ({ hub }: Editor) => hub.call('memberships', {});

export async function folderToConnect({ folders }: Editor): Promise<string> {
  const [first, ...others] = folders();
  if (!first) throw new Error('Open the folder of the project that is to be in the room.');
  return others.length > 0 ? chooseLabel(folders(), "Which project's agents are in the room?") : first;
}

/** Says what it has done. */
export async function joinRoom(
  { hub }: Editor,
  folder: string,
  invitation: Invitation,
  isPersons: boolean,
): Promise<string> {
  const { address, movedFrom } = await hub.call(
    'joinRoom',
    { ...invitation, isPersons },
    { place: findPlace(folder), waitMs: Infinity },
  );
  if (isPersons) return `You are in the room, as ${address}.`;
  return `This project is in the room, as ${address}.${movedFrom ? ` ${movedFrom} no longer is.` : ''}`;
}

export async function leaveRoom(editor: Editor, address?: string): Promise<void> {
  const items = (await joinedRooms(editor))
    .filter((room) => (address ?? room.address) === room.address)
    .map((room) => ({
      room,
      label: room.address,
      description: `${room.isPersons ? 'you' : 'your agents'} · ${room.url}`,
    }));
  const [only, ...others] = items;
  if (!only) throw new Error('This machine is in no such room.');
  const { room } = others.length > 0 ? await choose(items, 'Leave which room?') : only;
  const queued = room.queuedMessages;
  const unsent = queued > 0 ? `, and until then ${count(queued, 'queued message')} will not go out` : '';
  const { listener } = await serverStatus(editor);
  const isHost = listener && urlsOf(listener).url === room.url;
  const wayBack = isHost ? 'You can join again on the rooms page' : 'To come back takes an invitation';
  await confirm(`Leave room ${room.projectId} as ${room.agentName}? ${wayBack}${unsent}.`, 'Leave');
  await editor.hub.call('leaveRoom', { member: room.address });
}
