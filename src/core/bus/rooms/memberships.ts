import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../../base/decode';
import { ignoreMissing, Refusal } from '../../base/errors';
import { listFolder } from '../../base/paths';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import { memberName, roomName } from '../nameSchemas';
import { addressIn } from './address';

export const DEFAULT_PORT = 4777;

const membershipSchema = z.object({
  url: z.string(),
  projectId: roomName,
  agentName: memberName,
  token: z.string(),
  connectedAt: z.string(),
  ca: z.string().optional(),
  /** The project on this machine whose agents take part. */
  folder: z.string(),
  /** The person's own seat: its mail is theirs, and no agent reads or writes as it. */
  isPersons: z.boolean().optional(),
});

/** One token that this machine has connected with. */
export type Membership = z.output<typeof membershipSchema>;

export const membershipFolder = (root: string, { projectId, agentName }: Membership): string =>
  join(root, addressIn(projectId, agentName));

/** Oldest first. */
export function loadMemberships(root: string): { memberships: Membership[]; warnings: string[] } {
  const warnings: string[] = [];
  const memberships = listFolder(root).flatMap((name) => {
    const path = join(root, name, 'remote.json');
    try {
      const bytes = ignoreMissing(() => readFileSync(path));
      return bytes ? [membershipSchema.parse(JSON.parse(decodeText(bytes)))] : [];
    } catch {
      warnings.push(`${path} is damaged, so this machine is not in that room. Join it again.`);
      return [];
    }
  });
  return { memberships: memberships.sort((a, b) => a.connectedAt.localeCompare(b.connectedAt)), warnings };
}

export function saveMembership(root: string, membership: Membership): void {
  makePrivateFolder(membershipFolder(root, membership));
  replaceFile(join(membershipFolder(root, membership), 'remote.json'), JSON.stringify(membership), { durable: true });
}

export function removeMembership(root: string, membership: Membership): void {
  for (const name of ['remote.json', 'copy'])
    rmSync(join(membershipFolder(root, membership), name), { recursive: true, force: true });
}

const PROTOCOLS: Record<string, string> = {
  'nats:': 'nats:',
  'tls:': 'tls:',
  'ws:': 'ws:',
  'wss:': 'wss:',
  // The old product's daemon spoke HTTP on the same port.
  'http:': 'nats:',
  'https:': 'tls:',
};

export function normaliseUrl(given: string): string {
  const text = given.trim();
  const url = URL.parse(text.includes('://') ? text : `nats://${text}`);
  const protocol = url && PROTOCOLS[url.protocol];
  if (!url?.hostname || !protocol || url.username || url.password) {
    const suggestion = `Use the one that its host gave you, such as nats://host:${DEFAULT_PORT}.`;
    throw new Refusal('invalid_argument', 'That is not the URL of a room server.', suggestion);
  }
  if (protocol.startsWith('ws')) return url.href.replace(/\/$/, '');
  // URL drops a port that is its protocol's default.
  const port = url.port || (/:(80|443)(\/|$)/.exec(text)?.[1] ?? DEFAULT_PORT);
  return `${protocol}//${url.hostname}:${port}`;
}
