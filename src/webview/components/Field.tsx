import type { ComponentChildren } from 'preact';
import { useId } from 'preact/hooks';

interface FieldProps {
  label: string;
  hidesLabel?: boolean;
  hint?: string;
  error?: string;
  /** Makes the input, select or text area, which takes `attributes`. */
  children: (attributes: { id: string; 'aria-invalid': boolean; 'aria-describedby': string }) => ComponentChildren;
}

/** A control with its label, and under it its error or else its hint. */
export function Field({ label, hidesLabel, hint, error, children }: FieldProps) {
  const id = useId();
  return (
    <div class="field">
      <label for={id} class={hidesLabel ? 'for-screen-readers' : undefined}>
        {label}
      </label>
      {children({ id, 'aria-invalid': Boolean(error), 'aria-describedby': `${id}-note` })}
      <div id={`${id}-note`} class={error ? 'field-error' : 'field-hint'} aria-live="polite">
        {error ?? hint}
      </div>
    </div>
  );
}
