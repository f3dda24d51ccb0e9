import { count } from '../../core/base/text';
import { findPlace } from '../../core/workspace/worktree';
import type { Editor } from '../editor';
import { choose, chooseLabel, confirm } from '../prompts';
import type { Invitation } from './invitation';

/** Those of every project. */
export const joinedRooms = ({ hub }: Editor) => hub.call('roomThreads', { limit: 1 });

export async function folderToConnect({ folders }: Editor): Promise<string> {
  const [first, ...others] = folders();
  if (!first) throw new Error('Open the folder of the project that is to be in the room.');
  return others.length > 0 ? chooseLabel(folders(), "Which project's agents are in the room?") : first;
}

/** Says what it has done. */
export async function joinRoom({ hub }: Editor, folder: string, invitation: Invitation): Promise<string> {
  const { address, movedFrom } = await hub.call('joinRoom', invitation, { place: findPlace(folder), waitMs: Infinity });
  return `This project is in the room, as ${address}.${movedFrom ? ` ${movedFrom} no longer is.` : ''}`;
}

export async function leaveRoom(editor: Editor, address?: string): Promise<void> {
  const items = (await joinedRooms(editor))
    .filter(({ room }) => (address ?? room.address) === room.address)
    .map((joined) => ({ ...joined, label: joined.room.address, description: joined.room.url }));
  const [only, ...others] = items;
  if (!only) throw new Error('This machine is in no such room.');
  const { room, queued } = others.length > 0 ? await choose(items, 'Leave which room?') : only;
  const unsent = queued.length > 0 ? `, and until then ${count(queued.length, 'queued message')} will not go out` : '';
  await confirm(
    `Leave room ${room.projectId} as ${room.agentName}? To come back takes an invitation${unsent}.`,
    'Leave',
  );
  await editor.hub.call('leaveRoom', { member: room.address });
}
