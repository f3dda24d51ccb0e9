import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { decodeText } from '../../base/decode';
import { ignoreMissing, Refusal } from '../../base/errors';
import { replaceFile } from '../../base/replaceFile';

const listenerSchema = z.object({
  host: z.string(),
  port: z.int(),
  wsPort: z.int().optional(),
  /** The paths of PEM files. */
  tls: z.object({ cert: z.string(), key: z.string() }).optional(),
});

const issuedSchema = z.object({
  id: z.string(),
  projectId: z.string(),
  projectName: z.string().optional(),
  agentName: z.string(),
  role: z.string(),
  publicKey: z.string(),
  createdAt: z.string(),
  revokedAt: z.string().optional(),
  /** Whether its room's log names the member yet. */
  isAnnounced: z.boolean().optional(),
});

const hostSchema = z.object({
  /** The account that owns the streams. Old servers let anyone who can name an account purge it, so it is random. */
  account: z.string(),
  /** The host's own key, which is no member's token. */
  ownToken: z.string(),
  listener: listenerSchema.optional(),
  tokens: z.array(issuedSchema),
});

export type Listener = z.output<typeof listenerSchema>;
export type IssuedToken = z.output<typeof issuedSchema>;
export type Host = z.output<typeof hostSchema>;

export const hostPaths = (folder: string) => ({
  host: join(folder, 'host.json'),
  config: join(folder, 'nats.conf'),
  certificate: join(folder, 'tls.pem'),
  pid: join(folder, 'nats.pid'),
  log: join(folder, 'nats.log'),
  copies: join(folder, 'copies'),
});

export function readHost(folder: string): Host | undefined {
  const path = hostPaths(folder).host;
  const bytes = ignoreMissing(() => readFileSync(path));
  try {
    return bytes && hostSchema.parse(JSON.parse(decodeText(bytes)));
  } catch {
    throw new Refusal('damaged', `${path} is damaged. Nothing was changed.`, 'Restore it from a backup.');
  }
}

export function saveHost(folder: string, host: Host): void {
  replaceFile(hostPaths(folder).host, `${JSON.stringify(host, null, 2)}\n`, { durable: true });
}
