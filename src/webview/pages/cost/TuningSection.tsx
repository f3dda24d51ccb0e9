import { useRef, useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { AdviceButtons, Notice } from '../../components/Notice';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { CostPage, Tuning } from './contract';

export function TuningSection(props: { page: PageProps<CostPage>; tuning: Tuning; isLoading: boolean }) {
  const { page, tuning } = props;
  const { run, isBusy, problem } = useAction();
  const [outcome, setOutcome] = useState<string>();
  const act = (id: string, isApplied: boolean) =>
    run(async () => {
      setOutcome(undefined);
      if (!isApplied) await page.call('apply', { scope: page.address, id });
      setOutcome(isApplied ? await page.call('undo', id) : 'Applied. Sessions that are running may need a restart.');
    });

  // What saves most comes first. But while the pointer or the focus is here, no card moves, lest another button come under it.
  const order = useRef<string[]>([]);
  const section = useRef<HTMLElement>(null);
  if (!section.current?.matches(':hover, :focus-within')) order.current = [];
  const changes = [...tuning.suggestions, ...tuning.applied];
  order.current = [...new Set([...order.current, ...changes.map(({ id }) => id)])];
  const cards = order.current.flatMap((wanted) =>
    changes.filter(({ id }) => id === wanted).map((change, index) => ({ change, key: `${wanted} ${index}` })),
  );

  return (
    <section class="stack" ref={section}>
      <h2>What would lower it</h2>
      <p class="muted">
        {tuning.verdict} {tuning.together && `They overlap, and together come to ${tuning.together}.`}
      </p>
      {tuning.warnings.map((warning) => (
        <Notice kind="warning" {...warning} />
      ))}
      {cards.map(({ change, key }) => {
        const isApplied = 'observation' in change;
        const verb = isApplied ? 'Undo' : 'Apply';
        return (
          <article key={key} class="change card stack" aria-label={change.title}>
            <div class="row">
              <h3 class="grow">{change.title}</h3>
              <Button
                kind={isApplied ? 'secondary' : 'primary'}
                label={`${verb}: ${change.title}`}
                isDisabled={isBusy || props.isLoading}
                onClick={() => act(change.id, isApplied)}
              >
                {verb}
              </Button>
            </div>
            {isApplied ? (
              change.lacks ? (
                <Notice kind="warning" {...change.lacks} />
              ) : (
                <p>
                  <Icon name="check" /> {change.saved} <span class={change.saved && 'muted'}>{change.observation}</span>
                </p>
              )
            ) : (
              <p>
                Would have saved <span class="strong">{change.saves}</span>.{' '}
                <span class="muted">{change.givesUp.text}</span> <AdviceButtons buttons={change.givesUp.buttons} />
              </p>
            )}
            <pre>{change.edit}</pre>
          </article>
        );
      })}
      {(problem ?? outcome) && (
        <div class="outcome">{problem ? <Notice kind="error" {...problem} /> : <Notice text={outcome ?? ''} />}</div>
      )}
      {tuning.notes.length > 0 && (
        <details class="muted">
          <summary>What is not advised, and why</summary>
          <ul>
            {tuning.notes.map((note) => (
              <li>{note}</li>
            ))}
          </ul>
        </details>
      )}
    </section>
  );
}
