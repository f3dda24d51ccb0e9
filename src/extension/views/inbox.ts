import type { Message } from '../../core/bus/messages';
import { HUMAN } from '../../core/bus/names';
import { count } from '../../core/wording';
import type { ResultOf } from '../../hub/protocol';
import type { Editor } from '../editor';
import { asText, icon } from '../text';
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
    const [{ unread, dead }, own, traffic] = await Promise.all([
      hub.call('inboxSummary', {}),
      threadRows('own'),
      viewState.isOn('showsTraffic') ? threadRows('traffic') : [],
    ]);
    view.badge = unread ? { value: unread, tooltip: `${count(unread, 'unread message')} for you` } : undefined;
    const group = (label: string, symbol: string, more: Partial<Row>): Row => ({
      id: label,
      label,
      iconPath: icon(symbol),
      ...more,
    });
    return [
      ...own,
      ...(traffic.length > 0
        ? [group('Between Agents', 'comment-discussion', { children: () => traffic, startsOpen: true })]
        : []),
      ...(dead > 0
        ? [
            group('Dead Letters', 'warning', {
              description: String(dead),
              children: deadRows,
              contextValue: 'deadLetters',
            }),
          ]
        : []),
    ];
  });
}

function threadRow({ id, title, last, size, unread }: ResultOf<'threads'>['threads'][number], list: string): Row {
  const route = last.to === HUMAN ? last.from : `${nameFor(last.from)} → ${nameFor(last.to)}`;
  const description = asText(
    [route, size > 1 && count(size, 'message'), unread > 0 && 'unread'].filter(Boolean).join(' · '),
  );
  return {
    id: `${list} ${id}`,
    target: id,
    label: asText(title, 60),
    description,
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
