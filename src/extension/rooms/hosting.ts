// This machine's room server. Every change to it goes through the `oracle` command.
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { IS_WINDOWS } from '../../core/base/platform';
import { readHost, type Listener } from '../../core/bus/roomHost/hostFile';
import { isLoopback, runningPid, urlsOf } from '../../core/bus/roomHost/serverProcess';
import type { Editor } from '../editor';
import { runCommandLine } from '../runCommandLine';
import type { Invitation } from './invitation';

export async function serverStatus({ hub }: Editor) {
  const { listener, tokens = [] } = readHost(hub.state.host) ?? {};
  const isRunning = (await runningPid(hub.state.host, listener)) !== undefined;
  return { listener, isRunning, tokens: tokens.filter(({ revokedAt }) => !revokedAt) };
}

export async function startServer(editor: Editor, { host, port, wsPort, tls }: Listener): Promise<void> {
  await runCommandLine(editor, [
    'daemon',
    'start',
    `--host=${host}`,
    `--port=${port}`,
    ...(isLoopback(host) ? [] : ['--remote']),
    ...(wsPort ? [`--ws-port=${wsPort}`] : []),
    ...(tls ? [`--tls-cert=${tls.cert}`, `--tls-key=${tls.key}`] : []),
  ]);
}

export const stopServer = (editor: Editor) => runCommandLine(editor, ['daemon', 'stop']);

export async function invite(editor: Editor, project: string, agent: string, role = 'worker'): Promise<Invitation> {
  const { listener } = await serverStatus(editor);
  if (!listener) throw new Error('Host a room first.');
  const ca = listener.tls && selfSignedIn(listener.tls.cert);
  const issued = await changeTokens(editor, [
    'team',
    'token',
    `--project=${project}`,
    `--agent=${agent}`,
    `--role=${role}`,
    '--json',
  ]);
  return {
    url: urlsOf(listener).url,
    project,
    agent,
    token: (JSON.parse(issued.stdout) as { token: string }).token,
    ca,
  };
}

export const revoke = (editor: Editor, id: string) => changeTokens(editor, ['team', 'token-revoke', id]);

/** On Windows a server reads its tokens only as it starts. */
async function changeTokens(editor: Editor, args: string[]) {
  const { listener, isRunning } = await serverStatus(editor);
  if (!IS_WINDOWS || !listener || !isRunning) return runCommandLine(editor, args);
  await stopServer(editor);
  return runCommandLine(editor, args).finally(() => startServer(editor, listener));
}

/** The certificate alone, since its file may hold the key too. One with an issuer is trusted through that. */
function selfSignedIn(path: string): string | undefined {
  const certificate = new X509Certificate(readFileSync(path));
  return certificate.verify(certificate.publicKey) ? certificate.toString() : undefined;
}
