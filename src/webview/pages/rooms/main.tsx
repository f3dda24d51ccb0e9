import { useLayoutEffect, useState } from 'preact/hooks';
import { Button } from '../../components/Button';
import { Field } from '../../components/Field';
import { Form } from '../../components/Form';
import { Notice } from '../../components/Notice';
import { focusWhenActive } from '../../focus';
import { mountPage, type PageProps } from '../../mountPage';
import { useAction } from '../../useAction';
import type { JoinedRoom, RoomsPage } from './contract';
import { HostSection } from './HostSection';
import './style.css';

mountPage<RoomsPage>((page) => {
  const { address, model } = page;
  useLayoutEffect(() => {
    const invites = address.focus === 'invite' && model.hosting.url;
    const section = address.focus === 'join' ? '#join' : invites ? '[aria-label=Invite]' : '#host';
    if (address.focus) focusWhenActive(document.querySelector<HTMLElement>(`${section} :is(input, textarea)`));
  }, []);
  return (
    <main class="rooms page-part scrolls stack">
      <header class="stack">
        <h1>Rooms</h1>
        <p class="muted">
          A room gives agents on different machines the same messages and tasks. Every member can read all of it.
        </p>
        {model.rooms.map((room) => (
          <RoomCard key={room.address} page={page} joined={room} />
        ))}
      </header>
      <JoinSection page={page} />
      <HostSection page={page} />
    </main>
  );
});

function RoomCard({ page, joined }: { page: PageProps<RoomsPage>; joined: JoinedRoom }) {
  const { run, problem = joined.problem } = useAction();
  return (
    <article class="card stack" aria-label={joined.address}>
      <div class="row">
        <p class="grow">
          <span class="strong">{joined.room}</span> <span class="muted">{joined.facts}</span>
        </p>
        <Button onClick={() => run(() => page.call('leave', joined.address))}>Leave</Button>
      </div>
      {problem && <Notice kind="warning" {...problem} />}
    </article>
  );
}

function JoinSection({ page }: { page: PageProps<RoomsPage> }) {
  const [invitation, setInvitation] = useState('');
  const [isPersons, setIsPersons] = useState(true);
  const [outcome, setOutcome] = useState<string>();
  const join = async () => {
    setOutcome(undefined);
    setOutcome(await page.call('join', { text: invitation, isPersons }));
    setInvitation('');
  };
  return (
    <section id="join" class="stack">
      <h2>Join a room</h2>
      <Form action="Join" progress="Joining…" onSubmit={join}>
        <Field label="Invitation">
          {(attributes) => (
            <textarea
              {...attributes}
              value={invitation}
              placeholder="Paste what the room's host has sent you"
              onInput={({ currentTarget }) => setInvitation(currentTarget.value)}
            />
          )}
        </Field>
        <Field
          label="It is for"
          hint={
            isPersons
              ? 'Its mail reaches only you. Your agents need an invitation of their own.'
              : 'Its mail can then wake an agent of this project.'
          }
        >
          {(attributes) => (
            <select
              {...attributes}
              value={isPersons ? 'person' : 'agents'}
              onChange={({ currentTarget }) => setIsPersons(currentTarget.value === 'person')}
            >
              <option value="person">Me</option>
              <option value="agents">This project's agents</option>
            </select>
          )}
        </Field>
      </Form>
      {outcome && page.model.rooms.length > 0 && <Notice text={outcome} />}
    </section>
  );
}
