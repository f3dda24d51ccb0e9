// The clients that take turns with nobody watching, what they spend, and what is left of their plans.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { clientNamed, clientsWith } from '../../clients/clients';
import type { With } from '../../clients/descriptor';
import { takePlannedTurn } from '../../clients/plannedTurn';
import { mayRead } from '../../clients/readRules';
import { environmentFor, findClient } from '../../clients/startAgent';
import { cachedOf, followSpend } from '../../clients/workerSpend';
import type { Environment } from '../../core/base/environment';
import { describeError, Refusal } from '../../core/base/errors';
import { formatMoment } from '../../core/base/text';
import type { Job } from '../../core/bus/tasks/job';
import type { Situation } from '../../core/queue/decide';
import { PlanRoom, type PlanTerms } from '../../core/queue/planRoom';
import type { Worker } from '../../core/queue/worker';
import type { PlanReport } from '../../core/usage/plans';
import { isSequence } from '../../core/usage/requests';
import type { WorkContext } from '../../core/work/context';
import type { HubClient } from '../../hub/client';

/** Reading the logs takes at most this share of the time. */
const COUNTING_SHARE = 0.05;
/** How often we look at what the user's other sessions have been told of their plans. */
const READING_MS = 5000;

/** Throws unless the client is installed, and can do what is asked. With no `name` it is the first that is connected. */
export async function clientFor(
  context: WorkContext,
  name: string | undefined,
  isSandboxed = false,
): Promise<QueueClient> {
  if (name !== undefined) clientNamed(clientsWith('headless'), name);
  const { client, program } = await findClient(context, { client: name }, { isForQueue: true });
  const { headless, logs } = client;
  if (!headless || !logs) throw new Refusal('invalid_argument', `The queue cannot drive ${client.title}.`);
  const reason = isSandboxed && headless.whyNoSandbox(context.env);
  if (reason) throw new Refusal('no_sandbox', `There is no sandbox for --sandbox. ${reason}`);
  return { ...client, headless, logs, program };
}

export type QueueClient = With<'launcher' | 'headless' | 'logs'> & { program: string };

export interface Choice {
  client: QueueClient;
  model?: string;
  effort?: string;
  isLean?: boolean;
  isSandboxed?: boolean;
  /** The user's own, for that client. */
  args?: string[];
}

interface Member {
  client: QueueClient;
  read: ReturnType<typeof followSpend>;
  /** The agent in each of its worktrees. */
  agents: Map<string, string>;
  room: PlanRoom;
}

export class Crew {
  private readonly members = new Map<string, Member>();
  private readonly cached = new Map<string, Job['cached']>();
  private readonly unpriced = new Set<string>();
  private readonly toldPauses = new Map<string, number | undefined>();
  private counting = Promise.resolve();
  private nextCountAt = 0;
  private nextReadingAt = 0;

  constructor(
    private readonly hub: HubClient,
    private readonly env: Environment,
    /** `sums` is a folder for this crew alone. */
    private readonly given: PlanTerms & { sums: string; say: (text: string) => void; onSpent: () => void },
  ) {
    rmSync(given.sums, { recursive: true, force: true });
  }

  workerFor({ client, model, effort, isSandboxed = false, isLean = true, args = [] }: Choice): Worker {
    const { env, hub } = this;
    const { name, program, title } = client;
    const { agents, room } = this.memberFor(client);
    const onReport = ({ readings }: PlanReport) => {
      if (readings.length > 0) hub.call('reportPlan', { readings }).catch(() => undefined);
    };
    return {
      client: name,
      model: effort ? `${model ?? ''}:${effort}` : model,
      mayRead: (path, checkout) => mayRead(client, env, checkout, path),
      takeTurn: async (turn) => {
        agents.set(turn.worktree, turn.agent);
        const carried = await environmentFor(client, { ...turn, warn: this.given.say }, turn.env);
        const own = { ...carried, ORACLE_QUEUED: '1', ORACLE_WAKE: '0', ORACLE_AGENT_NAME: undefined };
        const chosen = { program, title, args, model, effort, isSandboxed, isLean };
        return takePlannedTurn(client, { ...turn, ...chosen, env: own }, { room, onReport });
      },
      cachedIn: async (session) => {
        await this.countSpend(true);
        const found = this.cached.get(session);
        this.cached.delete(session);
        return found;
      },
    };
  }

  /** How each client's plan stands. It says so when one has no more room, and when it has again. */
  readonly plans = async (): Promise<Situation['plans']> => {
    const members = [...this.members.values()];
    if (performance.now() >= this.nextReadingAt) {
      this.nextReadingAt = performance.now() + READING_MS;
      const stored = await this.hub.call('plans', {}).catch(() => []);
      for (const { client, room } of members)
        room.noteOthers([
          ...stored.filter((each) => each.client === client.name),
          ...(client.loggedPlan?.latest(this.env) ?? []),
        ]);
    }
    const now = Date.now();
    return Object.fromEntries(
      members.map(({ client: { name, title }, room }) => {
        const pause = room.pause(now);
        if (pause?.until !== this.toldPauses.get(name))
          this.given.say(
            pause
              ? `${pause.why}. It gets no work until ${formatMoment(pause.until, now)}.`
              : `${title} has room again.`,
          );
        this.toldPauses.set(name, pause?.until);
        return [name, { pause, isOnPlan: room.isOnPlan }];
      }),
    );
  };

  private memberFor(client: QueueClient): Member {
    const { env, given } = this;
    const { name, title, headless } = client;
    const hasKey = headless.keyVariables?.some((variable) => env[variable]) ?? false;
    const member = this.members.get(name) ?? {
      client,
      read: followSpend(client, env, join(given.sums, name)),
      agents: new Map(),
      room: new PlanRoom(title, given, hasKey),
    };
    this.members.set(name, member);
    return member;
  }

  /** Has the hub count what is new. Unless `isDue`, it may leave that for later. */
  readonly countSpend = (isDue: boolean): Promise<void> => {
    if (!isDue && performance.now() < this.nextCountAt) return this.counting;
    this.nextCountAt = Infinity;
    return (this.counting = this.counting.then(() => this.count()));
  };

  private async count(): Promise<void> {
    const { say, onSpent } = this.given;
    const startedAt = performance.now();
    for (const { client, read, agents, room } of this.members.values())
      await read([...agents.keys()], async (worktree, conversation, requests) => {
        const { session } = conversation;
        room.noteSpending(client.loggedPlan?.ofSession(this.env, session).readings ?? []);
        if (!conversation.agent && isSequence(conversation)) this.cached.set(session, cachedOf(conversation));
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
