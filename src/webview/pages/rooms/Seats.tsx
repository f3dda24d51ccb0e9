import { useState } from 'preact/hooks';
import { Form } from '../../components/Form';
import { TextField } from '../../components/TextField';
import type { PageProps } from '../../mountPage';
import type { FieldErrors, RoomsPage, SeatsForm } from './contract';

type Bind = (name: keyof SeatsForm) => { value: string; error?: string; onInput: (value: string) => void };

const ABSENT = { person: 'You have no name of your own in your room.', agents: 'Your agents are not in your room.' };

export const SeatFields = ({ field }: { field: Bind }) => (
  <>
    <TextField label="Your name in it" hint="Mail to it reaches only you." {...field('name')} />
    <TextField label="Your agents' name" hint="Optional. Mail to it wakes one of them." {...field('agent')} />
  </>
);

/** The host's way into their room while its server runs. */
export function TakeSeats({ page, absent }: { page: PageProps<RoomsPage>; absent: keyof typeof ABSENT }) {
  const [typed, setTyped] = useState<Partial<SeatsForm>>({});
  const [errors, setErrors] = useState<FieldErrors<SeatsForm>>();
  const form = { ...page.model.hosting.form, ...typed };
  const field: Bind = (name) => ({
    value: form[name],
    error: errors?.[name],
    onInput: (value) => setTyped({ ...typed, [name]: value }),
  });
  return (
    <Form action="Join Your Room" progress="Joining…" onSubmit={() => page.call('takeSeats', form).then(setErrors)}>
      <p class="muted">{ABSENT[absent]}</p>
      <div class="fields">
        <SeatFields field={field} />
        <TextField label="Room" {...field('room')} />
      </div>
    </Form>
  );
}
