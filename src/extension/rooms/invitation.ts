// All that it takes to join a room, as text that one person sends to another.
import type { InputOf } from '../../hub/protocol';

export type Invitation = Omit<InputOf<'joinRoom'>, 'isPersons'>;

export const writeInvitation = ({ url, project, agent, token, ca = '' }: Invitation): string =>
  [`Room: ${project}`, `Server: ${url}`, `Name: ${agent}`, `Token: ${token}`, ca].join('\n').trim();

/** Also takes what `oracle team token` prints. */
export function readInvitation(text: string): Invitation {
  const part = (name: string, pattern: RegExp) => {
    const value = pattern.exec(text)?.[1];
    if (value === undefined) throw new Error(`This invitation has no ${name}. Paste all of it.`);
    return value;
  };
  return {
    project: part('room', /(?:\bRoom:|--project)\s+(\S+)/),
    url: part('server', /(?:\bServer:|oracle connect)\s+(\S+)/),
    agent: part('name', /(?:\bName:|--agent)\s+(\S+)/),
    token: part('token', /(oracle_swarm_\w+)/),
    ca: /-----BEGIN CERTIFICATE-----.*-----END CERTIFICATE-----/s.exec(text)?.[0],
  };
}
