import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import type { BoardProps } from './props';

const FIRST_ROWS = 8;

/** The first of `items`, and the button that shows the rest. */
export function useFirst<Item>(items: Item[], limit: number) {
  const [showsAll, setShowsAll] = useState(false);
  const more = !showsAll && items.length > limit && (
    <div class="row">
      <Button onClick={() => setShowsAll(true)}>Show All {items.length}</Button>
    </div>
  );
  return { shown: showsAll ? items : items.slice(0, limit), more };
}

interface SectionProps<Item> {
  title: string;
  items: Item[];
  row: (item: Item) => ComponentChildren;
}

export function Section<Item>({ title, items, row }: SectionProps<Item>) {
  const { shown, more } = useFirst(items, FIRST_ROWS);
  if (items.length === 0) return null;
  return (
    <section class="stack" aria-label={title}>
      <h2>
        {title} <span class="muted">{items.length}</span>
      </h2>
      <ul class="card rows">{shown.map(row)}</ul>
      {more}
    </section>
  );
}

export const TaskName = ({ page, id, title }: Pick<BoardProps, 'page'> & { id: string; title: string }) => (
  <button
    type="button"
    class="task-name"
    onClick={() => void page.call('open', { id, view: 'task' }).catch(() => undefined)}
  >
    <span class="muted">{id}</span> {title}
  </button>
);
