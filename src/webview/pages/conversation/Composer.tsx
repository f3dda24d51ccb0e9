import type { ComponentChildren, RefObject } from 'preact';
import { count, formatNumber } from '../../../core/base/text';
import { MAX_BODY_CHARS } from '../../../core/bus/messages/limits';
import { ActionError } from '../../channel';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Icon } from '../../components/Icon';
import { Notice } from '../../components/Notice';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import { messagesOf, type ConversationPage, type MessageDraft, type Recipient } from './contract';

interface ComposerProps {
  page: PageProps<ConversationPage>;
  /** The page's draft, with its recipient filled in. */
  draft: MessageDraft;
  recipient: Pick<Recipient, 'name' | 'note'> | undefined;
  /** For a new thread. */
  subject?: string;
  /** What a reply deals with. */
  toAcknowledge?: string[];
  hasError?: boolean;
  textArea: RefObject<HTMLTextAreaElement | null>;
  onSent: (id: string) => void;
  /** What goes above the text. */
  children: ComponentChildren;
}

const SEND_KEYS = navigator.userAgent.includes('Mac') ? '⌘Enter' : 'Ctrl+Enter';

export function Composer(props: ComposerProps) {
  const { page, draft, recipient, subject, toAcknowledge = [], hasError, textArea, onSent, children } = props;
  const { body, attachments = [] } = draft;
  const sending = useAction();
  const messages = messagesOf(draft).length;
  const isTooLong = body.length > MAX_BODY_CHARS;
  const canSend = recipient !== undefined && messages > 0 && !isTooLong && !hasError;

  const send = (event: Event) => {
    event.preventDefault();
    if (!canSend) return;
    sending.run(async () => {
      const { id, unsent, problem } = await page.call('send', { draft: { ...draft, subject }, toAcknowledge });
      page.setDraft(unsent);
      if (problem) throw new ActionError(problem);
      if (id !== undefined) onSent(id);
    });
  };

  return (
    <form
      class="composer stack"
      aria-label="Write a message"
      onSubmit={send}
      onKeyDown={(event) => {
        if (event.key !== 'Enter' || event.isComposing) return;
        if (event.ctrlKey || event.metaKey) send(event);
        else if (event.target instanceof HTMLInputElement) event.preventDefault();
      }}
    >
      {children}
      <Field
        label="Message"
        hidesLabel={page.model.kind === 'thread'}
        error={
          isTooLong
            ? `This has ${formatNumber(body.length)} characters, and a message holds ${formatNumber(MAX_BODY_CHARS)}.`
            : undefined
        }
      >
        {(attributes) => (
          <textarea
            {...attributes}
            ref={textArea}
            value={body}
            readOnly={sending.isBusy}
            placeholder={recipient ? `Write to ${recipient.name}` : 'Write a message'}
            onInput={({ currentTarget }) => page.setDraft({ ...draft, body: currentTarget.value })}
          />
        )}
      </Field>
      {attachments.length > 0 && (
        <ul class="attachments row" aria-label="Attachments">
          {attachments.map(({ label }, index) => (
            <li key={index}>
              <Icon name="file-code" />
              {label}
              <Button
                kind="quiet"
                icon="close"
                label={`Remove ${label}`}
                onClick={() => page.setDraft({ ...draft, attachments: attachments.toSpliced(index, 1) })}
              />
            </li>
          ))}
        </ul>
      )}
      {messages > 1 && (
        <Notice text={`This is too long for one message. All of it goes, as ${count(messages, 'message')}.`} />
      )}
      {sending.problem && <Notice kind="error" {...sending.problem} />}
      <div class="row">
        <span class="grow muted">{recipient?.note ?? `${SEND_KEYS} sends`}</span>
        <Button kind="primary" icon="send" isDisabled={!canSend || sending.isBusy}>
          {sending.isBusy ? 'Sending…' : recipient ? `Send to ${recipient.name}` : 'Send'}
        </Button>
      </div>
    </form>
  );
}
