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
      await (isApplied ? page.call('undo', id) : page.call('apply', { scope: page.address, id }));
      setOutcome(`${isApplied ? 'Undone' : 'Applied'}. Sessions that are running may need a restart.`);
    });

  // A card keeps its place as it is applied or undone, so that no other button comes under the pointer or the focus.
  const order = useRef<string[]>([]);
  const changes = [...tuning.applied, ...tuning.suggestions];
  order.current = [...new Set([...order.current, ...changes.map(({ id }) => id)])];
  const cards = order.current.flatMap((wanted) =>
    changes.filter(({ id }) => id === wanted).map((change, index) => ({ change, key: `${wanted} ${index}` })),
  );

  return (
    <section class="stack">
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
              <p>
                <Icon name="check" /> {change.observation}
              </p>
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
