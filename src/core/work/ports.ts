import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Task } from '../bus/tasks/task';

/** Above the usual ports of development servers, and below those that systems give out by themselves. */
const FIRST_PORT = 20_000;
const PORTS_PER_ROUND = 3000;
const ROUNDS = 4;

/** It goes by the task's number, so that a worktree whose server is not running keeps its port. */
export async function portFor({ id }: Task): Promise<number | undefined> {
  const own = FIRST_PORT + (Number(/\d{1,9}$/.exec(id)?.[0] ?? 0) % PORTS_PER_ROUND);
  for (let round = 0; round < ROUNDS; round++) {
    const port = own + round * PORTS_PER_ROUND;
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').catch(() => false);
    if (isFree) return once(server.close(), 'close').then(() => port);
  }
  return undefined;
}
