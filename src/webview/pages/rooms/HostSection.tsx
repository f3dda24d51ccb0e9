import { useState } from 'preact/hooks';
import { ActionError } from '../../channel';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Form } from '../../components/Form';
import { Notice } from '../../components/Notice';
import { TextField } from '../../components/TextField';
import type { Advice } from '../../contract';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { FieldErrors, HostForm, RoomsPage } from './contract';
import { Invitations } from './Invitations';
import { SeatFields, TakeSeats } from './Seats';

const REACHES = { '127.0.0.1': 'This machine only', '0.0.0.0': 'Other machines too' };
const EXPOSED = 'With no certificate, anyone on the way can read and alter the traffic.';

export function HostSection({ page }: { page: PageProps<RoomsPage> }) {
  const { url, isExposed, absent } = page.model.hosting;
  const stopping = useAction();
  // Joining can fail once the server runs, and by then the form has gone.
  const [lastProblem, setLastProblem] = useState<Advice>();
  const problem = stopping.problem ?? lastProblem;
  return (
    <section id="host" class="stack">
      <h2>Host a room</h2>
      {url ? (
        <>
          <div class="row">
            <p class="grow">
              The server runs at <code>{url}</code>, also while the editor is closed.
            </p>
            <Button onClick={() => stopping.run(() => page.call('stop'))}>Stop Server</Button>
          </div>
          {problem && <Notice kind="error" {...problem} />}
          {isExposed && <Notice kind="warning" text={EXPOSED} />}
          {absent && <TakeSeats page={page} absent={absent} />}
          <Invitations page={page} />
        </>
      ) : (
        <StartForm page={page} onProblem={setLastProblem} />
      )}
    </section>
  );
}

function StartForm({ page, onProblem }: { page: PageProps<RoomsPage>; onProblem: (problem?: Advice) => void }) {
  const suggested = page.model.hosting.form;
  const form = { ...suggested, ...page.draft };
  const [errors, setErrors] = useState<FieldErrors<HostForm>>();
  const field = (name: keyof HostForm) => ({
    value: form[name],
    error: errors?.[name],
    onInput: (value: string) => page.setDraft({ ...form, [name]: value }),
  });
  const start = async () => {
    onProblem(undefined);
    setErrors(undefined);
    const found = await page.call('host', form).catch((error: unknown) => {
      if (error instanceof ActionError) onProblem(error.problem);
      throw error;
    });
    setErrors(found);
    if (!found) page.setDraft(undefined);
  };
  const isShared = form.host !== '127.0.0.1';

  return (
    <Form action="Start Server and Join" progress="Starting…" onSubmit={start}>
      <p class="muted">This starts a nats-server on this machine. You can then invite others.</p>
      <div class="fields">
        <SeatFields field={field} />
        <TextField label="Room" {...field('room')} />
        <Field label="Open to">
          {(attributes) => (
            <select
              {...attributes}
              value={form.host}
              onChange={({ currentTarget }) => page.setDraft({ ...form, host: currentTarget.value })}
            >
              {Object.entries({ [suggested.host]: suggested.host, ...REACHES }).map(([host, name]) => (
                <option value={host}>{name}</option>
              ))}
            </select>
          )}
        </Field>
        <TextField label="Port" {...field('port')} />
        <TextField label="TLS certificate" hint="Optional. The path of a PEM file." {...field('certificate')} />
        <TextField label="Its key" {...field('key')} />
      </div>
      {isShared && !form.certificate && <Notice kind="warning" text={EXPOSED} />}
    </Form>
  );
}
