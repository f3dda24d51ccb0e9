import { useRef } from 'preact/hooks';
import { Button } from '../../components/Button';
import { EmptyState } from '../../components/EmptyState';
import { Field } from '../../components/Field';
import { Notice } from '../../components/Notice';
import { PlanBars } from '../../components/PlanBars';
import { dollars } from '../../format';
import { mountPage } from '../../mountPage';
import type { CostPage, Part, Split } from './contract';
import { DayChart } from './DayChart';
import { SplitTable } from './SplitTable';
import './style.css';
import { TuningSection } from './TuningSection';

const PERIODS = { Today: 1, 'Last 7 days': 7, 'Last 30 days': 30, 'All time': 0 };

mountPage<CostPage>((page) => {
  const { address, model, go, call } = page;
  // What was shown stays while the next is read, so that the page does not jump.
  const shown = useRef(model);
  const heading = useRef<HTMLHeadingElement>(null);
  const { figures, tuning, plans = [] } = (shown.current = { ...shown.current, ...model });
  const { part } = model.scope;
  const isLoading = !(part ? model.figures : model.tuning) && !page.hasProblem;
  const open = (opened?: Part) => {
    go({ ...address, part: opened });
    heading.current?.focus();
  };
  const tables = (splits: Split[]) => (
    <div class="splits">
      {splits.map((split) => (
        <SplitTable key={split.title} split={split} totalUsd={figures?.usd ?? 0} open={open} />
      ))}
    </div>
  );
  const hasSpend = figures !== undefined && figures.days.length > 0;

  return (
    <main class="cost page-part scrolls stack" aria-busy={isLoading}>
      {isLoading && <div class="progress" role="progressbar" aria-label="Reading the transcripts" />}
      <header class="row">
        <div class="title row grow">
          <h1 ref={heading} tabIndex={-1}>
            {part ? `Cost of ${part.title}` : 'Cost'}
          </h1>
          <Button kind="quiet" icon="refresh" label="Refresh" onClick={() => void call('refresh')} />
        </div>
        {part && <Button onClick={() => open()}>Back to the Whole Bill</Button>}
        {!part && (
          <Field label="Period" hidesLabel>
            {(attributes) => (
              <select
                {...attributes}
                value={address.days ?? 0}
                onChange={({ currentTarget }) => go({ ...address, days: Number(currentTarget.value) || undefined })}
              >
                {Object.entries(PERIODS).map(([name, days]) => (
                  <option value={days}>{name}</option>
                ))}
              </select>
            )}
          </Field>
        )}
        {model.hasWorkspace && (
          <Field label="Projects" hidesLabel>
            {(attributes) => (
              <select
                {...attributes}
                value={address.isWorkspaceOnly ? 'workspace' : 'all'}
                onChange={({ currentTarget }) => go({ ...address, isWorkspaceOnly: currentTarget.value !== 'all' })}
              >
                <option value="all">All projects</option>
                <option value="workspace">This workspace</option>
              </select>
            )}
          </Field>
        )}
      </header>

      {!figures && isLoading && <p class="muted">Reading your clients' transcripts. The first time takes longest.</p>}
      {figures && (
        <section class="stack" aria-label="Spend">
          <div role="status">
            <p class="total">{dollars(figures.usd)}</p>
            <p class="muted">{figures.covers}</p>
            {figures.findings.map((finding) => (
              <p>{finding}</p>
            ))}
          </div>
          {figures.days.length > 1 && <DayChart days={figures.days} models={figures.models} open={open} />}
          {!hasSpend && (
            <EmptyState icon="graph" title="Nothing was spent in this period">
              <p>This page reads your clients' own transcripts. It needs no set-up, and sends nothing anywhere.</p>
            </EmptyState>
          )}
        </section>
      )}
      {hasSpend && (
        <section class="stack">
          <h2>Why</h2>
          {tables(figures.why)}
        </section>
      )}
      {!part && plans.length > 0 && (
        <section>
          <h2>Your plan</h2>
          <PlanBars plans={plans} />
        </section>
      )}
      {!part && tuning && (hasSpend || tuning.applied.length > 0) && <TuningSection {...{ page, tuning, isLoading }} />}
      {hasSpend && (
        <section class="stack">
          <h2>Where it went</h2>
          {tables(figures.where)}
        </section>
      )}
      {figures && (
        <footer class="stack">
          {figures.warnings.map((text) => (
            <Notice kind={hasSpend ? 'warning' : 'info'} text={text} />
          ))}
          {figures.netSaving && <p>{figures.netSaving}</p>}
          {hasSpend && figures.notes.map((note) => <p class="muted">{note}</p>)}
        </footer>
      )}
    </main>
  );
});
