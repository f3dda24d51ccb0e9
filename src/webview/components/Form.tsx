import type { ComponentChildren } from 'preact';
import { useAction } from '../useAction';
import { Button } from './Button';
import { Notice } from './Notice';

interface FormProps {
  /** What its button says. */
  action: string;
  /** And says while it is busy. */
  progress: string;
  onSubmit: () => Promise<void>;
  children: ComponentChildren;
}

export function Form({ action, progress, onSubmit, children }: FormProps) {
  const { run, isBusy, problem } = useAction();
  const submit = (event: Event) => {
    event.preventDefault();
    run(onSubmit);
  };
  return (
    <form class="stack" aria-label={action} onSubmit={submit}>
      {children}
      {problem && <Notice kind="error" {...problem} />}
      <div class="row">
        <Button kind="primary" isDisabled={isBusy}>
          {isBusy ? progress : action}
        </Button>
      </div>
    </form>
  );
}
