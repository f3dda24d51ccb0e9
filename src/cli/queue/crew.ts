// The clients that take turns with nobody watching, and the counting of what they spend.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { clientNamed, clientsWith } from '../../clients/clients';
import { mayRead } from '../../clients/readRules';
import { environmentFor, findClient } from '../../clients/startAgent';
import { followSpend } from '../../clients/workerSpend';
import type { Environment } from '../../core/base/environment';
import { describeError, Refusal } from '../../core/base/errors';
import type { Worker } from '../../core/queue/worker';
import type { WorkContext } from '../../core/work/context';
import type { HubClient } from '../../hub/client';

/** Reading the logs takes at most this share of the time. */
const COUNTING_SHARE = 0.05;

/** Throws unless the client is installed, and can do what is asked. With no `name` it is the first that is connected. */
export async function clientFor(context: WorkContext, name: string | undefined, isSandboxed = false) {
  if (name !== undefined) clientNamed(clientsWith('headless'), name);
  const { client, program } = await findClient(context, { client: name }, { isForQueue: true });
  const { headless, logs } = client;
  if (!headless || !logs) throw new Refusal('invalid_argument', `The queue cannot drive ${client.title}.`);
  const reason = isSandboxed && headless.whyNoSandbox(context.env);
  if (reason) throw new Refusal('no_sandbox', `There is no sandbox for --sandbox. ${reason}`);
  return { ...client, headless, logs, program };
}

export type QueueClient = Awaited<ReturnType<typeof clientFor>>;

export interface Choice {
  client: QueueClient;
  model?: string;
  isSandboxed?: boolean;
  /** The user's own, for that client. */
  args?: string[];
}

export class Crew {
  /** By client: what reads its logs, and the agent in each of its worktrees. */
  private readonly followed = new Map<string, { read: ReturnType<typeof followSpend>; agents: Map<string, string> }>();
  private readonly unpriced = new Set<string>();
  private counting = Promise.resolve();
  private nextCountAt = 0;

  constructor(
    private readonly hub: HubClient,
    private readonly env: Environment,
    /** A folder for this crew alone. */
    private readonly sums: string,
    private readonly listener: { say: (text: string) => void; onSpent: () => void },
  ) {
    rmSync(sums, { recursive: true, force: true });
  }

  workerFor({ client, model, isSandboxed = false, args = [] }: Choice): Worker {
    const { env, followed } = this;
    const { name, program, title } = client;
    const own = followed.get(name) ?? { read: followSpend(client, env, join(this.sums, name)), agents: new Map() };
    followed.set(name, own);
    return {
      client: name,
      model,
      mayRead: (path, checkout) => mayRead(client, env, checkout, path),
      takeTurn: async (turn) => {
        own.agents.set(turn.worktree, turn.agent);
        const carried = await environmentFor(client, { ...turn, warn: this.listener.say }, turn.env);
        return client.headless.takeTurn({
          ...{ ...turn, program, title, args, model, isSandboxed },
          env: { ...carried, ORACLE_QUEUED: '1', ORACLE_WAKE: '0', ORACLE_AGENT_NAME: undefined },
        });
      },
    };
  }

  /** Has the hub count what is new. Unless `isDue`, it may leave that for later. */
  readonly countSpend = (isDue: boolean): Promise<void> => {
    if (!isDue && performance.now() < this.nextCountAt) return this.counting;
    this.nextCountAt = Infinity;
    return (this.counting = this.counting.then(() => this.count()));
  };

  private async count(): Promise<void> {
    const { say, onSpent } = this.listener;
    const startedAt = performance.now();
    for (const { read, agents } of this.followed.values())
      await read([...agents.keys()], async (worktree, session, requests) => {
        const found = await this.hub.call('reportUsage', { session, requests, worker: agents.get(worktree) });
        for (const model of found.unpriced.filter((each) => !this.unpriced.has(each))) {
          say(`${model} has no price, so only the limit of time bounds it. The "prices" setting can give it one.`);
          this.unpriced.add(model);
        }
        onSpent();
      }).catch((error: unknown) => say(`What the workers spend could not be counted. ${describeError(error)}`));
    this.nextCountAt = startedAt + (performance.now() - startedAt) / COUNTING_SHARE;
  }
}
