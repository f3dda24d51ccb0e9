import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { Notice } from '../../components/Notice';
import { useAction } from '../../useAction';
import type { Item } from './contract';
import type { TaskProps } from './props';

const ICONS: Record<Item['state'], string> = {
  verified: 'pass-filled',
  outdated: 'warning',
  failed: 'error',
  stated: 'check',
  open: 'circle-large',
};

export function Checklist({ page, task: { id, items } }: TaskProps) {
  const { run, isBusy, problem } = useAction();
  if (items.length === 0) return null;
  return (
    <section class="stack">
      <h2>Checklist</h2>
      <ul class="list card">
        {items.map(({ text, state, command, facts, output, canRun }, index) => (
          <li key={index} class={`item ${state}`}>
            <Icon name={ICONS[state]} />
            <div class="grow">
              <p>
                {text !== command && `${text} `}
                {command && <code>{command}</code>}
              </p>
              <p class="muted">{facts}</p>
              {output && (
                <details open={state === 'failed'}>
                  <summary class="muted">Output</summary>
                  <pre tabIndex={0}>{output}</pre>
                </details>
              )}
            </div>
            {canRun && (
              <Button
                label={`Run ${command ?? ''}`}
                isDisabled={isBusy}
                onClick={() => run(() => page.call('runCheck', { id, index }))}
              >
                Run
              </Button>
            )}
          </li>
        ))}
      </ul>
      {problem && <Notice kind="error" {...problem} />}
    </section>
  );
}
