import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { count } from '../../../core/base/text';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { Notice } from '../../components/Notice';
import { focusWhenActive } from '../../focus';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import { Composer } from './Composer';
import type { ConversationPage, ShownMessage, Thread } from './contract';
import { MessageCard } from './MessageCard';
import { dealtWith, excerptOf, openQuestions, targetFor, useSuggestedTarget } from './replyTarget';
import { useChatScroll } from './useChatScroll';

const MORE_MESSAGES = 100;

export function ThreadView({ page, thread }: { page: PageProps<ConversationPage>; thread: Thread }) {
  const { messages, earlier, later, span, toAcknowledge } = thread;
  const address = page.address.thread ?? { id: '' };
  const openedAt = address.isAtMessage ? thread.givenId : undefined;
  const scroll = useChatScroll(openedAt, later > 0 ? undefined : messages.at(-1)?.id);
  const textArea = useRef<HTMLTextAreaElement>(null);
  const acknowledging = useAction();
  useLayoutEffect(() => {
    // With no words, the choice of whom to answer is not kept from an earlier visit.
    if (page.draft?.body === '') page.setDraft(undefined);
    if (address.focusesComposer) focusWhenActive(textArea.current);
  }, []);

  const [hasSent, setHasSent] = useState(false);
  const suggested = useSuggestedTarget(messages, hasSent ? undefined : openedAt);
  const target = page.draft?.target ?? suggested;
  const draft = { body: '', ...page.draft, target, to: target?.to };
  const recipient = target && (thread.recipients.find((each) => each.address === target.to) ?? { name: target.to });
  const replyTo = (message: ShownMessage) => {
    page.setDraft({ ...draft, target: targetFor(message) });
    textArea.current?.focus();
  };
  const otherQuestions = openQuestions(messages).filter(({ answeredTo }) => answeredTo !== target?.to);

  const showMore = () => {
    scroll.stay();
    page.go({ thread: { ...address, span: span + MORE_MESSAGES } });
  };
  const onSent = () => {
    setHasSent(true);
    if (address.isAtMessage) page.go({ thread: { id: address.id } });
    scroll.scrollToEnd();
  };

  return (
    <>
      <header class="thread-header page-part stack">
        <div class="row">
          <div class="title grow">
            <h1 class="one-line" title={thread.title}>
              {thread.title}
            </h1>
            <p class="muted">{thread.facts}</p>
          </div>
          {toAcknowledge.length > 0 && (
            <Button icon="check-all" onClick={() => acknowledging.run(() => page.call('acknowledge', toAcknowledge))}>
              Acknowledge All
            </Button>
          )}
        </div>
        {thread.warning && <Notice kind="warning" {...thread.warning} />}
        {acknowledging.problem && <Notice kind="error" {...acknowledging.problem} />}
      </header>

      <div
        class="messages page-part scrolls stack"
        role="log"
        aria-label="Messages"
        tabIndex={0}
        ref={scroll.list}
        onScroll={scroll.onScroll}
      >
        {earlier > 0 && <Button onClick={showMore}>Show Earlier Messages ({earlier})</Button>}
        {messages.map((message, index) => (
          <MessageCard
            key={message.id}
            page={page}
            message={message}
            answered={
              messages[index - 1]?.id === message.replyTo
                ? undefined
                : messages.find(({ id }) => id === message.replyTo)
            }
            hidesSubject={message.subject === thread.title}
            isTarget={message.id === target?.id}
            onReply={() => replyTo(message)}
          />
        ))}
        {later > 0 && <Button onClick={showMore}>Show Later Messages ({later})</Button>}
      </div>

      {(page.draft ?? messages.some(({ answeredTo }) => answeredTo)) && (
        <footer class="reply page-part">
          {scroll.hasUnseen && (
            <Button kind="primary" icon="arrow-down" onClick={scroll.scrollToEnd}>
              Latest Message
            </Button>
          )}
          <Composer {...{ page, draft, recipient, textArea, onSent }} toAcknowledge={dealtWith(messages, target)}>
            <p class="one-line" role="status">
              <Icon name="reply" />{' '}
              {target ? (
                <>
                  Replying to <span class="strong">{recipient?.name}</span>: <span class="muted">{target.excerpt}</span>
                </>
              ) : (
                `${count(otherQuestions.length, 'agent')} wait for you. Choose which to answer.`
              )}
            </p>
            {otherQuestions.length > 0 && (
              <div class="questions row">
                {otherQuestions.map((question) => (
                  <Button key={question.id} onClick={() => replyTo(question)}>
                    <span class="one-line">
                      Answer {question.from}
                      {target && ' instead'}: {excerptOf(question)}
                    </span>
                  </Button>
                ))}
              </div>
            )}
          </Composer>
        </footer>
      )}
    </>
  );
}
