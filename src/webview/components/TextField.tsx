import { Field } from './Field';

interface TextFieldProps {
  label: string;
  value: string;
  hint?: string;
  error?: string;
  onInput: (value: string) => void;
}

export const TextField = ({ value, onInput, ...field }: TextFieldProps) => (
  <Field {...field}>
    {(attributes) => (
      <input {...attributes} value={value} onInput={({ currentTarget }) => onInput(currentTarget.value)} />
    )}
  </Field>
);
