import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Icon } from '../../components/Icon';
import { Notice } from '../../components/Notice';
import type { Advice } from '../../contract';
import { useAction } from '../../useAction';
import type { NeedCard } from './contract';
import { Need } from './Need';
import type { BoardProps } from './props';
import { useFirst } from './Section';

const FIRST_CARDS = 20;

/** A card that is ticked stays so only for the submission that it then showed. */
const keyOf = ({ key, submission }: NeedCard) => `${key} ${submission ?? ''}`;

export function Needs(props: BoardProps) {
  const { page, board } = props;
  const { needs } = board;
  const { shown, more } = useFirst(needs, FIRST_CARDS);
  const [ticked, setTicked] = useState<string[]>([]);
  const [failures, setFailures] = useState<Advice[]>([]);
  const { run, isBusy, problem } = useAction();
  const landable = shown.filter(({ actions }) =>
    actions.some(({ kind }) => kind === 'approveTask' || kind === 'mergeTask'),
  );
  const chosen = landable.filter((card) => ticked.includes(keyOf(card)));
  const tick = (card: NeedCard) => (isOn: boolean) =>
    setTicked([...ticked.filter((key) => key !== keyOf(card)), ...(isOn ? [keyOf(card)] : [])]);
  // The card of a task that is sent back goes, so what became of it is kept here.
  const land = (cards: NeedCard[], pr?: boolean) =>
    run(async () => {
      setFailures([]);
      const tasks = cards.flatMap(({ id, submission }) => (id ? [{ id, submission }] : []));
      setFailures(await page.call('land', { tasks, pr }));
    });

  return (
    <section class="stack" aria-label="Needs you">
      <div class="row">
        <h2 class="grow">
          Needs you <span class="muted">{needs.length || ''}</span>
        </h2>
        {landable.length > 1 && (
          <>
            <Button onClick={() => setTicked(chosen.length < landable.length ? landable.map(keyOf) : [])}>
              {chosen.length < landable.length ? 'Select All' : 'Select None'}
            </Button>
            <Button kind="primary" isDisabled={isBusy || chosen.length === 0} onClick={() => land(chosen)}>
              Land {chosen.length} Selected
            </Button>
          </>
        )}
      </div>
      {[...(problem ? [problem] : []), ...failures].map((advice) => (
        <Notice key={advice.text} kind="error" {...advice} />
      ))}
      {needs.length === 0 && (
        <p class="muted">
          <Icon name="check" /> Nothing needs you.
        </p>
      )}
      {shown.map((card) => (
        <Need
          key={card.key}
          {...props}
          card={card}
          land={isBusy ? undefined : (pr) => land([card], pr)}
          ticking={
            landable.length > 1 && landable.includes(card)
              ? { isOn: chosen.includes(card), set: tick(card) }
              : undefined
          }
        />
      ))}
      {more}
    </section>
  );
}
