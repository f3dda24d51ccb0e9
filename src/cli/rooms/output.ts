import { oneLine } from '../../core/base/text';
import type { Message } from '../../core/bus/messages/messages';
import { renderMessage } from '../../core/bus/render';
import { withoutRoom } from '../../core/bus/rooms/address';
import type { RoomEvent } from '../../core/bus/rooms/events';
import type { Task } from '../../core/bus/tasks/task';
import { print, show, type JsonOption } from '../terminal';

const NAME_FIELDS = ['name', 'agent', 'from', 'to', 'readBy', 'assignee', 'createdBy', 'agentId', 'proposerAgentId'];

/** All that these commands show is in one room, so their JSON has the members' names as they were issued. */
const plainNames = (data: unknown): unknown =>
  JSON.parse(JSON.stringify(data), (key, value: unknown) => {
    if (!NAME_FIELDS.includes(key)) return value;
    return Array.isArray(value) ? (value as string[]).map(withoutRoom) : withoutRoom(String(value));
  });

export function showInRoom(options: JsonOption, data: unknown, text: () => string): void {
  show(options, plainNames(data), text);
}

export function printEvent(event: RoomEvent, { json }: JsonOption): void {
  if (json) return print(JSON.stringify(plainNames(event)));
  const { message, task, ids, name } = event.payload as {
    message?: Message;
    task?: Task;
    ids?: string[];
    name?: string;
  };
  const about = task ? `${task.id} ${JSON.stringify(oneLine(task.title))}` : (ids?.join(' ') ?? name);
  const heading = [event.id, event.type, event.agent, about].filter((part) => part !== undefined).join(' ');
  print(message ? `${heading}\n${renderMessage(message, 'terminal')}` : heading);
}
