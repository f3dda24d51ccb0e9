import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Notice } from '../../components/Notice';
import { focusWhenActive } from '../../focus';
import { useAction } from '../../useAction';
import { placeOf } from './Activity';
import type { TaskProps } from './props';

/** One text, which is sent as a note or with the outcome of a review. */
export function NoteBox({ page, task: { id, submission, review, pendingComments } }: TaskProps) {
  const note = page.draft?.note ?? '';
  const { run, isBusy, problem } = useAction();
  const [error, setError] = useState<string>();
  const input = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (page.address.focusesNote) focusWhenActive(input.current);
  }, []);

  // One that takes the place of a submission that the person has not answered is approved only once they have acknowledged it.
  const [seen, setSeen] = useState(review && submission);
  const [answered, setAnswered] = useState<number>();
  const isNew = review !== undefined && submission !== undefined && submission !== seen;
  if (isNew && seen === answered) setSeen(submission);
  const isResubmitted = (isNew && seen !== answered) || review?.hasReadOnlyEarlier === true;
  const reviewAgain = () => {
    setSeen(submission);
    if (review?.hasReadOnlyEarlier) run(() => page.call('take', { id, step: 'openChangedFiles' }));
  };

  const send = (missing: string | false, action: () => Promise<unknown>) => {
    setError(missing || undefined);
    if (missing) input.current?.focus();
    else run(() => action().then(() => page.setDraft(undefined)));
  };
  const addNote = () => send(!note.trim() && 'Write a note first.', () => page.call('addNote', { id, note }));
  const close = (approved: boolean) =>
    send(!approved && !note.trim() && pendingComments.length === 0 && 'Say what must change.', async () => {
      await page.call('close', { id, submission: seen, approved, note });
      setAnswered(seen);
    });

  return (
    <form
      class="note-box page-part stack"
      aria-label={review ? 'Review' : 'Add a note'}
      onSubmit={(event) => {
        event.preventDefault();
        addNote();
      }}
    >
      {pendingComments.length > 0 && (
        <ul class="list card pending" aria-label="Comments that have not been sent">
          {pendingComments.map((comment, index) => (
            <li key={index} class="row">
              <code>{placeOf(comment)}</code>
              <span class="grow one-line">{comment.text}</span>
              <Button
                kind="quiet"
                icon="close"
                label={`Remove the comment on ${placeOf(comment)}`}
                onClick={() => run(() => page.call('removeComment', comment))}
              />
            </li>
          ))}
        </ul>
      )}
      <Field label="Note" hidesLabel error={error}>
        {(attributes) => (
          <textarea
            {...attributes}
            ref={input}
            value={note}
            readOnly={isBusy}
            placeholder={review ? 'What is good, or what must change' : 'Add a note'}
            onInput={({ currentTarget: { value } }) => page.setDraft(value ? { note: value } : undefined)}
          />
        )}
      </Field>
      {problem && <Notice kind="error" {...problem} />}
      <div class="row" aria-busy={isBusy}>
        {isResubmitted && (
          <>
            <span role="alert">It has been submitted again since you opened it.</span>
            <Button onClick={reviewAgain}>Review This Submission</Button>
          </>
        )}
        {review && !isResubmitted && (
          <>
            <Button kind="primary" icon="check" isDisabled={isBusy} onClick={() => close(true)}>
              Approve
            </Button>
            <Button isDisabled={isBusy} onClick={() => close(false)}>
              Request Changes
            </Button>
          </>
        )}
        {!review && pendingComments.length > 0 && (
          <Button kind="primary" isDisabled={isBusy} onClick={() => run(() => page.call('sendComments', id))}>
            Send Comments
          </Button>
        )}
        <span class="grow" />
        <Button isDisabled={isBusy}>Add Note</Button>
      </div>
    </form>
  );
}
