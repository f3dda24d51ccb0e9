import { AgentText } from '../../components/AgentText';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { AdviceButtons, Notice } from '../../components/Notice';
import { timeOf } from '../../format';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { ConversationPage, ShownMessage } from './contract';
import { excerptOf, isWaiting } from './replyTarget';

interface MessageCardProps {
  page: PageProps<ConversationPage>;
  message: ShownMessage;
  /** The message that it answers, unless that is the one above. */
  answered: ShownMessage | undefined;
  /** The thread's title says it already. */
  hidesSubject: boolean;
  isTarget: boolean;
  onReply: () => void;
}

export function MessageCard({ page, message, answered, hidesSubject, isTarget, onReply }: MessageCardProps) {
  const { id, ts, from, to, isOwn, subject, body, buttons, taskId, status, isDead, toAcknowledge } = message;
  const { run, problem } = useAction();
  const kinds = [isOwn && 'own', isWaiting(message) && 'waiting', isTarget && 'target'].filter(Boolean);
  return (
    <article class={`message card ${kinds.join(' ')}`} data-id={id} aria-label={`${from} to ${to}`} tabIndex={-1}>
      <header class="row">
        <Icon name={isOwn ? 'account' : 'hubot'} />
        <span class="grow">
          <span class="strong">{from}</span>{' '}
          <span class="muted">
            to {to}
            {ts && (
              <time dateTime={ts} title={`${id}, ${new Date(ts).toLocaleString()}`}>
                {' · '}
                {timeOf(ts)}
              </time>
            )}
          </span>
        </span>
        {isWaiting(message) && (
          <Button
            kind="quiet"
            icon="check"
            label="Acknowledge"
            onClick={() => run(() => page.call('acknowledge', toAcknowledge))}
          />
        )}
        {message.answeredTo && <Button kind="quiet" icon="reply" label="Reply" onClick={onReply} />}
      </header>
      {answered && (
        <p class="answered muted one-line">
          {answered.from}: {excerptOf(answered)}
        </p>
      )}
      {subject && !hidesSubject && <p class="strong">{subject}</p>}
      <AgentText text={body} words={page.address.thread?.words} />
      {message.evidence && <pre tabIndex={0}>{message.evidence}</pre>}
      <footer class="row">
        {status && (
          <span class="status grow muted">
            <Icon name={status.icon} /> {status.text}
          </span>
        )}
        <AdviceButtons buttons={buttons} />
        {taskId && (
          <Button icon="checklist" onClick={() => run(() => page.call('openTask', taskId))}>
            Open Task {taskId}
          </Button>
        )}
        {isDead && (
          <>
            <Button icon="send" onClick={() => run(() => page.call('forward', id))}>
              Forward…
            </Button>
            <Button icon="trash" onClick={() => run(() => page.call('purge', id))}>
              Delete
            </Button>
          </>
        )}
      </footer>
      {problem && <Notice kind="error" {...problem} />}
    </article>
  );
}
