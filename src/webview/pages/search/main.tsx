import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { count } from '../../../core/base/text';
import { Button } from '../../components/Button';
import { EmptyState } from '../../components/EmptyState';
import { Field } from '../../components/Field';
import { Highlighted } from '../../components/Highlighted';
import { Notice } from '../../components/Notice';
import { focusWhenActive } from '../../focus';
import { timeOf } from '../../format';
import { mountPage } from '../../mountPage';
import type { SearchPage } from './contract';
import './style.css';

const TYPING_PAUSE_MS = 250;

mountPage<SearchPage>(({ address, model: { words, hits, hasMore, warning }, go, call }) => {
  const [query, setQuery] = useState(address.query);
  const input = useRef<HTMLInputElement>(null);
  const search = () => go({ query, pages: 1 });
  useLayoutEffect(() => focusWhenActive(input.current), []);
  useEffect(() => {
    const timer = query === address.query ? undefined : setTimeout(search, TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);

  const found = count(hits.length, 'match', 'matches');
  const hint = hasMore ? `The latest ${found}. There are more.` : `${found}, the latest first`;
  return (
    <>
      <form
        class="search page-part stack"
        role="search"
        onSubmit={(event) => {
          event.preventDefault();
          search();
        }}
      >
        <h1>Search messages</h1>
        <Field label="Words" hidesLabel hint={hits.length > 0 ? hint : undefined}>
          {(attributes) => (
            <input
              {...attributes}
              ref={input}
              value={query}
              placeholder='Words in any order, or "a phrase"'
              onInput={({ currentTarget }) => setQuery(currentTarget.value)}
            />
          )}
        </Field>
        {warning && <Notice kind="warning" {...warning} />}
      </form>
      <main class="hits page-part scrolls stack">
        {hits.length === 0 && (
          <EmptyState icon="search" title={words.length > 0 ? 'No message has all of these words' : 'Find a message'}>
            <p>This looks through the subjects and texts of all projects and rooms, and through the dead letters.</p>
          </EmptyState>
        )}
        {hits.map(({ id, ts, route, subject, excerpt }) => (
          <button key={id} type="button" class="hit card" onClick={() => void call('open', { id, words })}>
            <span class="muted">
              {route} · {timeOf(ts)}
            </span>
            {subject && (
              <span class="strong">
                <Highlighted text={subject} words={words} />
              </span>
            )}
            <span>
              <Highlighted text={excerpt} words={words} />
            </span>
          </button>
        ))}
        {hasMore && <Button onClick={() => go({ ...address, pages: address.pages + 1 })}>Show More</Button>}
      </main>
    </>
  );
});
