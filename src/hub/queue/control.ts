// A repository has one queue at a time. It is elected as the hub is, and answers on its socket, so neither outlives its process.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { action } from '../../core/base/actions';
import { Refusal } from '../../core/base/errors';
import { withTimeout } from '../../core/base/timeout';
import type { Bounds, Terms } from '../../core/queue/decide';
import type { PlanTerms } from '../../core/queue/planRoom';
import type { Supervisor } from '../../core/queue/supervisor';
import { findStateFolder } from '../../core/storage/stateFolder';
import { fileLog } from '../log';
import { reachOwner } from '../owners';
import { takeOwnership } from '../ownership';

const ANSWER_MS = 10_000;

export type QueueState = ReturnType<Supervisor['describe']> &
  Terms &
  PlanTerms &
  Pick<Bounds, 'agent' | 'named' | 'parallel'> & { pid: number; client: string; since: string };

export function queueFiles(project: string) {
  const root = join(
    findStateFolder(process.env).queues,
    createHash('sha256').update(project).digest('hex').slice(0, 12),
  );
  return {
    owners: root,
    output: join(root, 'output.log'),
    sums: join(root, 'sums'),
    target: join(root, 'target.json'),
  };
}

export const workerLog = (id: string): string =>
  join(findStateFolder(process.env).workerLogs, `${encodeURIComponent(id)}.log`);

export const logOf =
  (id: string) =>
  (text: string): void =>
    fileLog(workerLog(id), () => new Date().toTimeString().slice(0, 8))(text);

/** Throws if another runs. Gives the function that ends this one's turn. */
export async function becomeQueue(project: string, describe: () => QueueState | undefined, stop: () => void) {
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy()).unref();
    createInterface(socket)
      .on('error', () => undefined)
      .once('line', (line) => {
        if (line === `stop ${ownership?.secret ?? ''}`) stop();
        else socket.end(line === `describe ${ownership?.secret ?? ''}` ? JSON.stringify(describe() ?? null) : '');
      });
  }).unref();
  const ownership = await takeOwnership(queueFiles(project).owners, server, stop);
  if (ownership) return ownership.release;
  throw new Refusal('queue_running', 'A queue is running in this repository already.', action('stopQueue'));
}

/** Undefined if none runs. */
export async function describeQueue(project: string): Promise<QueueState | undefined> {
  const { socket, secret = '', pid } = await reachOwner(queueFiles(project).owners);
  if (!socket) return undefined;
  socket.write(`describe ${secret}\n`);
  const answer = await withTimeout(
    ANSWER_MS,
    text(socket).catch(() => ''),
  );
  socket.destroy();
  if (answer === undefined) throw new Refusal('queue_frozen', `The queue (process ${pid}) does not answer.`);
  return (JSON.parse(answer || 'null') as QueueState | null) ?? undefined;
}

/** Gives its process once that has ended, or undefined if none ran. */
export async function stopQueue(project: string): Promise<number | undefined> {
  const { socket, secret = '', pid } = await reachOwner(queueFiles(project).owners);
  socket?.resume().write(`stop ${secret}\n`);
  if (socket) await once(socket, 'close').catch(() => undefined);
  return socket && pid;
}
