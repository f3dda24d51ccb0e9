import { useLayoutEffect, useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Notice } from '../../components/Notice';
import { TextField } from '../../components/TextField';
import { focusWhenActive } from '../../focus';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { FieldErrors, FormModel, TaskFields, TaskPage } from './contract';

export function TaskForm({ page, form }: { page: PageProps<TaskPage>; form: FormModel }) {
  const { id, stored, isOpen, agents, suggestedChecks, tasks } = form;
  const changed = page.draft ?? {};
  const values = { ...stored, ...changed };
  const { run, isBusy, problem } = useAction();
  const [errors, setErrors] = useState<FieldErrors>({});
  const focus = (selector: string) => focusWhenActive(document.querySelector<HTMLElement>(selector));
  useLayoutEffect(() => focus('input'), []);
  useLayoutEffect(() => focus('[aria-invalid=true]'), [errors]);

  const set = <Name extends keyof TaskFields>(name: Name, value: TaskFields[Name]) =>
    page.setDraft({ ...changed, [name]: value });
  const save = async () => {
    const outcome = await page.call('save', changed);
    setErrors(outcome.errors ?? {});
    if (outcome.id) page.go({ id: outcome.id });
  };
  const discard = () => {
    page.setDraft(undefined);
    if (id) page.go({ id });
  };
  const lines = (name: 'description' | 'checklist' | 'checks', label: string, hint: string) => (
    <Field label={label} hint={hint} error={errors[name]}>
      {(attributes) => (
        <textarea
          {...attributes}
          class={name}
          value={values[name]}
          onInput={({ currentTarget }) => set(name, currentTarget.value)}
        />
      )}
    </Field>
  );
  const unused = suggestedChecks.filter((check) => !values.checks.split('\n').includes(check));

  return (
    <form
      class="task-form page-part scrolls stack"
      onSubmit={(event) => {
        event.preventDefault();
        run(save);
      }}
    >
      <h1>{id ? `Edit task ${id}` : 'New task'}</h1>
      <TextField label="Title" value={values.title} error={errors.title} onInput={(value) => set('title', value)} />
      {lines('description', 'Description', 'What the agent should know. It is part of its first prompt.')}
      {isOpen && (
        <>
          <div class="stack">
            {lines('checks', 'Checks', 'Commands that must pass, one a line. They are run again on the merged files.')}
            {unused.length > 0 && (
              <div class="row" role="group" aria-label="This project's commands">
                {unused.map((check) => (
                  <Button
                    key={check}
                    icon="add"
                    label={`Add the check ${check}`}
                    onClick={() => set('checks', `${values.checks.trim()}\n${check}`.trim())}
                  >
                    {check}
                  </Button>
                ))}
              </div>
            )}
          </div>
          {lines('checklist', 'Checklist', 'What the agent must state that it has done, one item a line.')}
          <Dependencies
            tasks={tasks}
            chosen={values.dependsOn}
            error={errors.dependsOn}
            onChange={(ids) => set('dependsOn', ids)}
          />
        </>
      )}
      <div class="pair">
        {!id && (
          <Field label="Assignee" error={errors.assignee}>
            {(attributes) => (
              <select
                {...attributes}
                value={values.assignee}
                onChange={({ currentTarget }) => set('assignee', currentTarget.value)}
              >
                <option value="">Nobody yet</option>
                {[...new Set([...agents, values.assignee])].filter(Boolean).map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            )}
          </Field>
        )}
        <TextField
          label="Budget"
          hint="In dollars. You are told at 80% and 100%."
          value={values.budget}
          error={errors.budget}
          onInput={(value) => set('budget', value)}
        />
      </div>
      {problem && <Notice kind="error" {...problem} />}
      <div class="row">
        <Button kind="primary" isDisabled={isBusy}>
          {id ? 'Save' : 'Create Task'}
        </Button>
        {(id ?? page.draft) && <Button onClick={discard}>{page.draft ? 'Discard' : 'Back'}</Button>}
      </div>
    </form>
  );
}

interface DependenciesProps extends Pick<FormModel, 'tasks'> {
  chosen: string[];
  error?: string;
  onChange: (ids: string[]) => void;
}

function Dependencies({ tasks, chosen, error, onChange }: DependenciesProps) {
  if (tasks.length + chosen.length === 0) return null;
  const labelOf = (id: string) => `${id} ${tasks.find((task) => task.id === id)?.title ?? ''}`;
  return (
    <div class="stack">
      <Field label="Depends on" hint="It can be started once these are done and merged." error={error}>
        {(attributes) => (
          <select {...attributes} value="" onChange={({ currentTarget: { value } }) => onChange([...chosen, value])}>
            <option value="">Add a task…</option>
            {tasks
              .filter(({ id }) => !chosen.includes(id))
              .map(({ id }) => (
                <option key={id} value={id}>
                  {labelOf(id)}
                </option>
              ))}
          </select>
        )}
      </Field>
      {chosen.length > 0 && (
        <div class="row">
          {chosen.map((id) => (
            <Button
              key={id}
              icon="close"
              label={`Remove ${labelOf(id)}`}
              onClick={() => onChange(chosen.filter((other) => other !== id))}
            >
              {labelOf(id)}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}
