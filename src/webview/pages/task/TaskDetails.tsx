import { AgentText } from '../../components/AgentText';
import { Button } from '../../components/Button';
import { Notice } from '../../components/Notice';
import { useAction } from '../../useAction';
import { Activity, Proposals } from './Activity';
import { Changes } from './Changes';
import { Checklist } from './Checklist';
import type { Step } from './contract';
import { MergeBox } from './MergeBox';
import { NoteBox } from './NoteBox';
import type { TaskProps } from './props';

const ICONS: Partial<Record<Step, string>> = {
  startTask: 'play',
  showTerminal: 'terminal',
  openChangedFiles: 'diff-multiple',
  mergeTask: 'git-merge',
};

export function TaskDetails({ page, task }: TaskProps) {
  const { id, title, state, facts, caveats, warnings, description, steps, related, submission, next } = task;
  const { run, isBusy, problem } = useAction();
  return (
    <>
      <main class="task page-part scrolls stack">
        <header class="stack">
          <h1>
            {title} <span class="muted">{id}</span>
          </h1>
          <div class="row">
            <span class={`badge ${state.name}`}>{state.words}</span>
            {caveats.map((caveat) => (
              <span key={caveat} class="badge caveat">
                {caveat}
              </span>
            ))}
            <span class="muted">{facts}</span>
          </div>
          <div class="row" role="group" aria-label="Actions" aria-busy={isBusy}>
            {steps.map(({ step, label, isMain }) => (
              <Button
                key={step}
                kind={isMain ? 'primary' : 'secondary'}
                icon={ICONS[step]}
                isDisabled={isBusy}
                onClick={() => run(() => page.call('take', { id, step, submission }))}
              >
                {label}
              </Button>
            ))}
            {next && (
              <span class="next" title={`${next.id} ${next.title}`}>
                <Button icon="arrow-right" onClick={() => page.go({ id: next.id })}>
                  Next
                </Button>
              </span>
            )}
          </div>
          {problem && <Notice kind="error" {...problem} />}
          {warnings.map((warning) => (
            <Notice key={warning.text} kind="warning" {...warning} />
          ))}
        </header>
        <MergeBox task={task} />
        {description && <AgentText text={description} />}
        <Checklist page={page} task={task} />
        <Changes page={page} task={task} />
        {related.length > 0 && (
          <section class="stack">
            <h2>Related tasks</h2>
            <ul class="list card">
              {related.map((other) => (
                <li key={other.relation + other.id}>
                  <button type="button" class="entry" onClick={() => page.go({ id: other.id })}>
                    <span class="muted">{other.relation}</span>
                    <span class="grow">
                      {other.title} <span class="muted">{other.id}</span>
                    </span>
                    <span class="muted">{other.state}</span>
                  </button>
                </li>
              ))}
            </ul>
          </section>
        )}
        <Proposals page={page} task={task} />
        <Activity task={task} />
      </main>
      <NoteBox page={page} task={task} />
    </>
  );
}
