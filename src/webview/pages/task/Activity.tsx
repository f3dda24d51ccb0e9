import { useState } from 'preact/hooks';
import { AgentText } from '../../components/AgentText';
import { Button } from '../../components/Button';
import { timeOf } from '../../format';
import type { LineComment } from './contract';
import type { TaskProps } from './props';

const LATEST_NOTES = 20;

export const placeOf = ({ path, line, endLine = 0 }: LineComment): string =>
  line ? `${path}:${line}${endLine > line ? `-${endLine}` : ''}` : path;

export function Activity({ task: { notes, history } }: Pick<TaskProps, 'task'>) {
  const [showsAll, setShowsAll] = useState(false);
  const first = showsAll ? 0 : Math.max(0, notes.length - LATEST_NOTES);
  return (
    <section class="stack">
      {notes.length > 0 && <h2>Notes</h2>}
      {first > 0 && (
        <div class="row">
          <Button onClick={() => setShowsAll(true)}>Show {first} Earlier</Button>
        </div>
      )}
      {notes.slice(first).map(({ who, ts, text, isOutput, comments }, index) => (
        <article key={first + index} class="note card stack" aria-label={`Note from ${who}`}>
          <p>
            <span class="strong">{who}</span> <span class="muted">{timeOf(ts)}</span>
          </p>
          {isOutput ? <pre tabIndex={0}>{text}</pre> : text && <AgentText text={text} />}
          {comments.map((comment, at) => (
            <div key={at} class="line-comment">
              <code>{placeOf(comment)}</code>
              <AgentText text={comment.text} />
            </div>
          ))}
        </article>
      ))}
      <details>
        <summary class="muted">History</summary>
        <ol class="history muted">
          {history.map(({ ts, text }, index) => (
            <li key={index}>
              {timeOf(ts)} · {text}
            </li>
          ))}
        </ol>
      </details>
    </section>
  );
}

export function Proposals({ page, task: { proposals } }: TaskProps) {
  if (proposals.length === 0) return null;
  return (
    <section class="stack">
      <h2>Proposals</h2>
      {proposals.map(({ id, action, facts, isPending, votes }) => (
        <article key={id} class="card stack" aria-label={`Proposal ${id}`}>
          <div class="row">
            <span class="muted grow">{facts}</span>
            {isPending && <Button onClick={() => void page.call('take', { id, step: 'vote' })}>Vote…</Button>}
          </div>
          <AgentText text={action} />
          {votes.map(({ who, decision, reason }) => (
            <p key={who} class="line-comment">
              <span class="strong">{who}</span> <span class="muted">{decision}</span> {reason}
            </p>
          ))}
        </article>
      ))}
    </section>
  );
}
