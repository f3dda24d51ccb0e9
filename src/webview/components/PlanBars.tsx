import type { PlanBar } from '../contract';

/** How much of each of the plan's windows is used. `reserve` is the percentage that the queue leaves alone. */
export const PlanBars = ({ plans, reserve = 0 }: { plans: PlanBar[]; reserve?: number }) =>
  plans.length > 0 ? (
    <ul class="plans" aria-label="Plan limits">
      {plans.map(({ name, usedPercent, words }) => (
        <li key={name}>
          <p class="strong">{name}</p>
          <svg
            class={100 - usedPercent < reserve ? 'full' : ''}
            role="img"
            aria-label={reserve > 0 ? `${reserve}% is kept in reserve` : words}
          >
            <rect class="all" width="100%" height="100%" />
            <rect class="used" width={`${usedPercent}%`} height="100%" />
            {reserve > 0 && <rect class="mark" x={`${100 - reserve}%`} width="2" height="100%" />}
          </svg>
          <p class="muted">{words}</p>
        </li>
      ))}
    </ul>
  ) : null;
