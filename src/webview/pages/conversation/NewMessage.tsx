import { useLayoutEffect, useRef } from 'preact/hooks';
import { abbreviate } from '../../../core/base/text';
import { MAX_SUBJECT_CHARS } from '../../../core/bus/messages/limits';
import { Field } from '../../components/Field';
import { Notice } from '../../components/Notice';
import { focusWhenActive } from '../../focus';
import type { PageProps } from '../../mountPage';
import { Composer } from './Composer';
import type { ConversationPage, Recipient } from './contract';

export function NewMessage({ page, recipients }: { page: PageProps<ConversationPage>; recipients: Recipient[] }) {
  const draft = page.draft ?? { body: '' };
  // Until the person writes one, the subject names the files that are attached now.
  const files = [...new Set(draft.attachments?.flatMap(({ file }) => file ?? []))].join(', ');
  const { to = '', subject = abbreviate(files, MAX_SUBJECT_CHARS) } = draft;
  const recipient = recipients.find(({ address }) => address === to);
  const isSubjectTooLong = subject.length > MAX_SUBJECT_CHARS;
  const chooser = useRef<HTMLSelectElement>(null);
  const textArea = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => focusWhenActive((recipient ? textArea : chooser).current), []);

  return (
    <main class="new-message page-part scrolls stack">
      <h1>New message</h1>
      {recipients.length === 1 && (
        <Notice text="No agent has joined in this project yet. A session joins with its first prompt." />
      )}
      <Composer
        {...{ page, draft, recipient, textArea }}
        subject={subject || undefined}
        hasError={isSubjectTooLong}
        onSent={(id) => page.go({ thread: { id, focusesComposer: true } })}
      >
        <Field label="To">
          {(attributes) => (
            <select
              {...attributes}
              ref={chooser}
              value={recipient?.address ?? ''}
              onChange={({ currentTarget }) => page.setDraft({ ...draft, to: currentTarget.value })}
            >
              <option value="" disabled>
                Choose who gets it
              </option>
              {recipients.map(({ address, name, facts }) => (
                <option key={address} value={address}>
                  {name} ({facts})
                </option>
              ))}
            </select>
          )}
        </Field>
        <Field
          label="Subject"
          error={isSubjectTooLong ? `A subject holds ${MAX_SUBJECT_CHARS} characters.` : undefined}
        >
          {(attributes) => (
            <input
              {...attributes}
              value={subject}
              placeholder="Optional"
              onInput={({ currentTarget }) => page.setDraft({ ...draft, subject: currentTarget.value })}
            />
          )}
        </Field>
      </Composer>
    </main>
  );
}
