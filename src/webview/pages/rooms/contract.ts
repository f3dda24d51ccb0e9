import type { Advice } from '../../contract';

export interface JoinedRoom {
  /** The member that this machine is there, such as coder@shop. */
  address: string;
  room: string;
  facts: string;
  problem?: Advice;
}

export interface SeatsForm {
  room: string;
  /** The person's. */
  name: string;
  /** That of this project's agents. Empty if they stay out. */
  agent: string;
}

export interface HostForm extends SeatsForm {
  /** The address to listen on. */
  host: string;
  port: string;
  certificate: string;
  key: string;
}

export interface InviteForm {
  room: string;
  name: string;
}

export type FieldErrors<Form> = Partial<Record<keyof Form, string>>;

export interface Hosting {
  /** Only while the server runs. */
  url?: string;
  /** Whether others' traffic to it could be read on the way. */
  isExposed: boolean;
  /** Who on this machine is not in the room that it hosts. */
  absent?: 'person' | 'agents';
  /** As it was last started, or else a suggestion. */
  form: HostForm;
  invited: { id: string; room: string; name: string; createdAt: string }[];
}

export interface RoomsPage {
  address: { focus?: 'join' | 'host' | 'invite' };
  model: { rooms: JoinedRoom[]; hosting: Hosting };
  /** An invitation is a secret, and is never stored here. */
  draft: HostForm;
  actions: {
    join: (invitation: { text: string; isPersons: boolean }) => string;
    leave: (address: string) => void;
    host: (form: HostForm) => FieldErrors<HostForm> | undefined;
    takeSeats: (form: SeatsForm) => FieldErrors<SeatsForm> | undefined;
    stop: () => void;
    invite: (form: InviteForm) => { invitation?: string; errors?: FieldErrors<InviteForm> };
    copy: (text: string) => void;
    revoke: (id: string) => void;
  };
}
