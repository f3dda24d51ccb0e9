import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { AdviceButtons, Notice } from '../../components/Notice';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { CostPage, Tuning } from './contract';

const ChangeCard = (props: { title: string; edit: string; action: ComponentChildren; children: ComponentChildren }) => (
  <article class="change card stack" aria-label={props.title}>
    <div class="row">
      <h3 class="grow">{props.title}</h3>
      {props.action}
    </div>
    {props.children}
    <pre>{props.edit}</pre>
  </article>
);

export function TuningSection(props: { page: PageProps<CostPage>; tuning: Tuning; isLoading: boolean }) {
  const { page, tuning } = props;
  const { run, isBusy, problem } = useAction();
  const [outcome, setOutcome] = useState<string>();
  const isDisabled = isBusy || props.isLoading;
  const act = (done: string, action: () => Promise<void>) =>
    run(async () => {
      setOutcome(undefined);
      await action();
      setOutcome(`${done} Sessions that are running may need a restart.`);
    });

  return (
    <section class="stack">
      <h2>What would lower it</h2>
      <p class="muted">
        {tuning.verdict} {tuning.together && `They overlap, and together come to ${tuning.together}.`}
      </p>
      {tuning.warnings.map((warning) => (
        <Notice kind="warning" {...warning} />
      ))}
      {problem && <Notice kind="error" {...problem} />}
      {outcome && <Notice text={outcome} />}
      {tuning.applied.map(({ id, title, observation, edit }) => (
        <ChangeCard
          {...{ title, edit }}
          action={
            <Button
              icon="discard"
              label={`Undo: ${title}`}
              isDisabled={isDisabled}
              onClick={() => act('Undone.', () => page.call('undo', id))}
            >
              Undo
            </Button>
          }
        >
          <p>
            <Icon name="check" /> {observation}
          </p>
        </ChangeCard>
      ))}
      {tuning.suggestions.map(({ id, title, saves, givesUp, edit }) => (
        <ChangeCard
          {...{ title, edit }}
          action={
            <Button
              kind="primary"
              label={`Apply: ${title}`}
              isDisabled={isDisabled}
              onClick={() => act('Applied.', () => page.call('apply', { scope: page.address, id }))}
            >
              Apply
            </Button>
          }
        >
          <p>
            Would have saved <span class="strong">{saves}</span>. <span class="muted">{givesUp.text}</span>
          </p>
          {givesUp.buttons.length > 0 && (
            <div class="row">
              <AdviceButtons buttons={givesUp.buttons} />
            </div>
          )}
        </ChangeCard>
      ))}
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
