import { useState } from 'preact/hooks';
import { dollars } from '../../format';
import type { Figures } from './contract';

const dateOf = (day: string) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { dateStyle: 'medium' });

/** A bar for each day. To a screen reader it is a slider over the days, which the arrow keys move. */
export function DayChart({ days }: Pick<Figures, 'days'>) {
  const [chosenDay, choose] = useState<string>();
  const highest = Math.max(...days.map(({ usd }) => usd));
  const found = days.findIndex(({ day }) => day === chosenDay);
  const index = found >= 0 ? found : days.findLastIndex(({ usd }) => usd === highest);
  const { day: shownDay = '', usd: shownUsd = 0 } = days[index] ?? {};
  const reading = `${dateOf(shownDay)}: ${dollars(shownUsd)}${shownUsd === highest ? ', the dearest day' : ''}`;

  const onKeyDown = (event: KeyboardEvent) => {
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: days.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(days[next]?.day ?? shownDay);
  };
  return (
    <figure class="chart">
      <figcaption aria-hidden="true">{reading}</figcaption>
      <div
        class="bars"
        role="slider"
        tabIndex={0}
        aria-label="Spend by day"
        aria-valuemin={0}
        aria-valuemax={days.length - 1}
        aria-valuenow={index}
        aria-valuetext={reading}
        onKeyDown={onKeyDown}
        onPointerLeave={() => choose(undefined)}
      >
        {days.map(({ day, usd }) => (
          <div key={day} class={day === shownDay ? 'chosen' : undefined} onPointerEnter={() => choose(day)}>
            {usd > 0 && <div style={{ height: `${(100 * usd) / highest}%` }} />}
          </div>
        ))}
      </div>
      <div class="row muted" aria-hidden="true">
        <span class="grow">{dateOf(days[0]?.day ?? '')}</span>Today
      </div>
    </figure>
  );
}
