import { Icon } from '../../components/Icon';
import type { Fact } from './contract';
import type { TaskProps } from './props';

const ICONS: Record<Fact['tone'], string> = {
  good: 'pass-filled',
  doubtful: 'warning',
  bad: 'error',
  open: 'circle-large',
};

export function MergeBox({ task: { mergeBox } }: Pick<TaskProps, 'task'>) {
  if (!mergeBox) return null;
  return (
    <section class="merge-box card stack" aria-label="Whether it can be merged">
      <h2 aria-live="polite">{mergeBox.headline}</h2>
      <ul class="list">
        {mergeBox.facts.map(({ tone, text, output, quotes = [] }) => (
          <li key={text} class={`item ${tone}`}>
            <Icon name={ICONS[tone]} />
            <div class="grow">
              <p>{text}</p>
              {quotes.map((quote, index) => (
                <p key={index} class="line-comment">
                  {quote}
                </p>
              ))}
              {output && <pre tabIndex={0}>{output}</pre>}
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}
