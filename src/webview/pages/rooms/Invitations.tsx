import { useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Form } from '../../components/Form';
import { Notice } from '../../components/Notice';
import { TextField } from '../../components/TextField';
import { timeOf } from '../../format';
import type { PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { InviteForm, RoomsPage } from './contract';

export function Invitations({ page }: { page: PageProps<RoomsPage> }) {
  const { invited, form: hosted } = page.model.hosting;
  const [form, setForm] = useState<InviteForm>({ room: hosted.room, name: '' });
  const [made, setMade] = useState<ReturnType<RoomsPage['actions']['invite']> & { isCopied?: boolean }>({});
  const { invitation, errors, isCopied } = made;
  const { run, problem } = useAction();
  const field = (name: keyof InviteForm) => ({
    value: form[name],
    error: errors?.[name],
    onInput: (value: string) => setForm({ ...form, [name]: value }),
  });
  const copy = (text: string) => run(() => page.call('copy', text).then(() => setMade({ ...made, isCopied: true })));

  return (
    <>
      <h3>Invite someone</h3>
      <Form action="Invite" progress="Inviting…" onSubmit={() => page.call('invite', form).then(setMade)}>
        <div class="fields">
          <TextField label="Their name" hint="One invitation is for one person or one agent." {...field('name')} />
          <TextField label="Room" {...field('room')} />
        </div>
      </Form>
      {invitation && (
        <div class="card stack">
          <div class="row">
            <p class="grow" role="status">
              Send this in private, as you would a password. It is shown only now.
            </p>
            <Button icon={isCopied ? 'check' : undefined} onClick={() => copy(invitation)}>
              {isCopied ? 'Copied' : 'Copy'}
            </Button>
          </div>
          <pre>{invitation}</pre>
        </div>
      )}
      {problem && <Notice kind="error" {...problem} />}
      <ul class="invited" aria-label="Invitations">
        {invited.map(({ id, room, name, createdAt }) => (
          <li key={id} class="row">
            <span class="grow">
              {name}{' '}
              <span class="muted">
                in {room}, invited {timeOf(createdAt)}
              </span>
            </span>
            <Button kind="quiet" label={`Revoke ${name} in ${room}`} onClick={() => run(() => page.call('revoke', id))}>
              Revoke
            </Button>
          </li>
        ))}
      </ul>
    </>
  );
}
