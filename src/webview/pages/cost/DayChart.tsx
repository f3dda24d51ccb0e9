import { useState } from 'preact/hooks';
import { dollars } from '../../format';
import type { Figures, Part } from './contract';

const dateOf = (day: string) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { dateStyle: 'medium' });

/** The first round amount that is at least this. */
function roundUp(usd: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(usd, 0.1)));
  return unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= usd) ?? 10);
}

/** A bar for each day, split by model. To a screen reader it is a slider over the days, which the arrow keys move. */
export function DayChart({ days, models, open }: Pick<Figures, 'days' | 'models'> & { open: (part: Part) => void }) {
  const [chosenDay, choose] = useState<string>();
  const highest = Math.max(...days.map(({ usd }) => usd));
  const top = roundUp(highest);
  const found = days.findIndex(({ day }) => day === chosenDay);
  const index = found >= 0 ? found : days.findLastIndex(({ usd }) => usd === highest);
  const { day: shownDay = '', usd: shownUsd = 0, byModel: shownParts = [] } = days[index] ?? {};
  const reading = `${dateOf(shownDay)}: ${dollars(shownUsd)}${shownUsd === highest ? ', the dearest day' : ''}`;
  const openDay = (day: string) => open({ by: 'day', key: day, title: dateOf(day) });

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Enter') return openDay(shownDay);
    const next = { ArrowLeft: index - 1, ArrowRight: index + 1, Home: 0, End: days.length - 1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(days[next]?.day ?? shownDay);
  };
  return (
    <figure class="chart">
      <figcaption class="row" aria-hidden="true">
        <span class="grow">{reading}</span>
        {models.map((model, place) => (
          <span key={model} class="muted">
            <span class={`key model-${place}`} /> {model} {models.length > 1 && dollars(shownParts[place] ?? 0)}
          </span>
        ))}
      </figcaption>
      <div class="scale muted" aria-hidden="true">
        {[top, top / 2, 0].map((usd) => (
          <span key={usd}>{dollars(usd)}</span>
        ))}
      </div>
      <div
        class="bars"
        role="slider"
        tabIndex={0}
        aria-label="Spend by day"
        aria-description="Enter opens the day"
        aria-valuemin={0}
        aria-valuemax={days.length - 1}
        aria-valuenow={index}
        aria-valuetext={reading}
        onKeyDown={onKeyDown}
        onPointerLeave={() => choose(undefined)}
      >
        {days.map(({ day, byModel }) => (
          <div
            key={day}
            class={day === shownDay ? 'chosen' : undefined}
            onPointerEnter={() => choose(day)}
            onClick={() => openDay(day)}
          >
            {byModel.map(
              (usd, place) => usd > 0 && <div class={`model-${place}`} style={{ height: `${(100 * usd) / top}%` }} />,
            )}
          </div>
        ))}
      </div>
      <div class="dates row muted" aria-hidden="true">
        <span class="grow">{dateOf(days[0]?.day ?? '')}</span>
        {dateOf(days.at(-1)?.day ?? '')}
      </div>
    </figure>
  );
}
