import { count } from '../../core/base/text';
import type { Message } from '../../core/bus/messages/messages';
import { HUMAN } from '../../core/bus/names';
import type { LinkState } from '../../core/bus/rooms/follower';
import type { ResultOf } from '../../hub/protocol';
import type { Editor } from '../editor';
import { asFacts, asText, icon } from '../text';
import { liveView, moreRow, opening, type Row } from './liveView';

export const nameFor = (name: string): string => (name === HUMAN ? 'you' : name === '*' ? 'all' : name);

export function registerInboxView(editor: Editor): void {
  const { hub, viewState } = editor;
  const threadRows = async (list: 'own' | 'traffic') => {
    const { threads, hasMore } = await hub.call('threads', {
      own: list === 'own',
      projects: editor.projects(),
      limit: viewState.limitOf(list),
    });
    return [...threads.map((thread) => threadRow(thread, list)), ...(hasMore ? [moreRow(list)] : [])];
  };
  const deadRows = async () => {
    const { messages, total } = await hub.call('deadLetters', { limit: Math.min(viewState.limitOf('dead'), 1000) });
    return [...messages.map(deadRow), ...(total > messages.length ? [moreRow('dead')] : [])];
  };

  liveView(editor, 'inbox', ['messages'], async (view) => {
    const [{ unread, dead }, rooms, own, traffic] = await Promise.all([
      hub.call('inboxSummary', {}),
      hub.call('roomThreads', { projects: editor.projects(), limit: viewState.limitOf('rooms') }),
      threadRows('own'),
      viewState.isOn('showsTraffic') ? threadRows('traffic') : [],
    ]);
    view.badge = unread ? { value: unread, tooltip: `${count(unread, 'unread message')} for you` } : undefined;
    const rows = [...own, ...rooms.map(roomRow)];
    if (traffic.length > 0)
      rows.push({ ...groupRow('Between Agents', 'comment-discussion'), children: traffic, startsOpen: true });
    if (dead > 0) {
      const details = { description: String(dead), children: () => deadRows(), contextValue: 'deadLetters' };
      rows.push({ ...groupRow('Dead Letters', 'warning'), ...details });
    }
    return rows;
  });
}

const groupRow = (label: string, symbol: string): Row => ({ id: label, label, iconPath: icon(symbol) });

const ROOM_STATES: Record<LinkState, string | undefined> = {
  online: undefined,
  connecting: 'connecting',
  unreachable: 'unreachable',
  denied: 'token refused',
  outdated: 'needs an update',
};

function roomRow({ room, threads, hasMore }: ResultOf<'roomThreads'>[number]): Row {
  const { projectId, agentName, url, state, problem, queued } = room;
  return {
    id: `room ${projectId}`,
    label: `Room ${projectId}`,
    description: [ROOM_STATES[state], queued > 0 && `${queued} queued`, `as ${agentName}`].filter(Boolean).join(' · '),
    tooltip: problem ? `${problem}\nThis is the copy on this machine.` : `Shared with other machines through ${url}`,
    iconPath: problem ? icon('debug-disconnect', 'list.warningForeground') : icon('globe'),
    startsOpen: true,
    children: [...threads.map((thread) => threadRow(thread, 'rooms')), ...(hasMore ? [moreRow('rooms')] : [])],
  };
}

function threadRow({ id, title, last, size, unread }: ResultOf<'threads'>['threads'][number], list: string): Row {
  const route = last.to === HUMAN ? last.from : `${nameFor(last.from)} → ${nameFor(last.to)}`;
  return {
    id: `${list} ${id}`,
    target: id,
    label: asText(title, 60),
    description: asFacts([route, size > 1 && count(size, 'message'), unread > 0 && 'unread']),
    tooltip: `${last.from} to ${last.to}, ${new Date(last.ts).toLocaleString()}\n\n${last.body}`,
    iconPath: unread ? icon('mail', 'charts.blue') : list === 'own' ? icon('mail-read') : icon('comment'),
    contextValue: unread ? 'thread.unread' : 'thread',
    command: opening('agentOracle.openThread', id),
  };
}

const deadRow = ({ id, from, to, subject, body }: Message): Row => ({
  target: id,
  label: asText(subject ?? body, 60),
  description: asText(`${nameFor(from)} → ${to}`),
  tooltip: body.slice(0, 600),
  iconPath: icon('mail'),
  contextValue: 'deadLetter',
});
