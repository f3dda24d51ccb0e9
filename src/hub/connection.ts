import { setMaxListeners } from 'node:events';
import type { Socket } from 'node:net';
import { ResponseError, type CancellationToken } from 'vscode-jsonrpc/node';
import type * as z from 'zod';
import { asRefusal, describeError, Refusal } from '../core/base/errors';
import { action } from '../core/base/actions';
import { parseInput, type Operation } from '../core/base/operation';
import { withTimeout } from '../core/base/timeout';
import { VERSION } from '../core/base/version';
import type { Caller } from '../core/bus/agents/caller';
import type { BusContext } from '../core/bus/context';
import { followRepository } from '../core/bus/tasks/movedRepositories';
import { callSchema, helloSchema, proveSchema } from './callSchemas';
import { OPERATIONS } from './operations';
import { isSigned, newSecret, sign, unprovenClient, type HubProof } from './proof';
import { PROTOCOL, REFUSED, type HubEvent } from './protocol';
import { rpcOver } from './rpc';
import type { Services } from './services';
import { zoneOf } from './timeZone';

/** A view does not wait longer than this for one agent's process. */
const ANSWER_TIMEOUT_MS = 1000;

/** Each one that waits is looked at on every change. */
const MAX_OPEN_CALLS = 200;

export interface HubControl {
  connections: () => number;
  stop: () => void;
  /** Gives way if the client's version is newer, and tells the others to let it start the next. True if it does. */
  stepDownFor: (version: string, client: Connection) => boolean;
}

const CURES: Partial<Record<Caller['role'], string>> = {
  agent: 'Restart this session.',
  person: 'Reload this window, or run the command again.',
};

function outdated(version: string, role: Caller['role']): Refusal {
  const message = `Agent Oracle was updated to ${VERSION}, and this process still runs ${version}.`;
  return new Refusal('outdated', message, CURES[role] ?? 'Start it again, or update this copy of it.');
}

/** The hub's end of one client's connection. */
export class Connection {
  watches = false;
  private readonly rpc;
  private openCalls = 0;
  private isOutdated = false;
  private readonly projects = new Set<string>();
  private enterZone: (() => void) | undefined;
  private challenge: string | undefined;
  private readonly closed = new AbortController();
  private client: { caller: Caller; cacheFolder: string; mostCacheEntries?: number } | undefined;

  constructor(
    socket: Socket,
    private readonly services: Services,
    private readonly control: HubControl,
    private readonly secret: string | undefined,
  ) {
    this.rpc = rpcOver(socket, 'hub');
    setMaxListeners(0, this.closed.signal);
    this.rpc.onRequest((method, parameters, token) => this.answer(method, parameters, token));
    socket.on('close', () => this.close());
    this.rpc.listen();
  }

  readonly push = (event: HubEvent): void => {
    if (!this.closed.signal.aborted) this.rpc.sendNotification('event', event).catch(() => undefined);
  };

  private async answer(method: string, parameters: unknown, token: CancellationToken): Promise<unknown> {
    try {
      if (++this.openCalls > MAX_OPEN_CALLS)
        throw new Refusal('too_many', `This client has ${MAX_OPEN_CALLS} calls open.`, 'Wait for some to end.');
      const call = parseInput(callSchema, parameters);
      if (method === 'prove' && this.secret) return this.prove(this.secret, parseInput(proveSchema, call.input));
      return await (method === 'hello'
        ? this.greet(parseInput(helloSchema, call.input))
        : this.run(method, call, token));
    } catch (error) {
      if (!(error instanceof Refusal))
        this.services.log(`${method} failed: ${error instanceof Error ? error.stack : ''}`);
      const refusal = asRefusal(error);
      return new ResponseError(REFUSED, refusal.message, refusal.toJSON());
    } finally {
      this.openCalls--;
    }
  }

  private prove(secret: string, { challenge }: z.output<typeof proveSchema>): HubProof {
    this.challenge = newSecret();
    return { proof: sign(secret, 'hub', challenge), challenge: this.challenge };
  }

  private greet(hello: z.output<typeof helloSchema>) {
    const { version, protocol, cacheFolder, mostCacheEntries, watches, passive, proof, timeZone, ...introduction } =
      hello;
    if (this.secret && !(this.challenge && isSigned(proof, this.secret, 'client', this.challenge)))
      throw unprovenClient();
    if (this.client) throw new Refusal('protocol', 'hello was sent twice.');
    // The client gets no answer, and so connects again when this hub has gone.
    if (!passive && this.control.stepDownFor(version, this)) return new Promise(() => undefined);
    this.isOutdated = protocol !== PROTOCOL;
    if (this.isOutdated && !passive) throw outdated(version, introduction.role);
    this.watches = watches;
    this.enterZone = zoneOf(introduction.role, timeZone);
    if (introduction.place) this.services.noteWorktree(introduction.place);
    this.services.cacheFolders.add(cacheFolder);
    this.client = { caller: this.services.registry.connect(introduction, this.push), cacheFolder, mostCacheEntries };
    this.client.caller.ask = (method, question) =>
      withTimeout(
        ANSWER_TIMEOUT_MS,
        this.rpc.sendRequest(method, question).catch(() => undefined),
      );
    return { version: VERSION };
  }

  private async run(
    method: string,
    { input, ...call }: z.output<typeof callSchema>,
    token: CancellationToken,
  ): Promise<unknown> {
    if (!this.client) throw new Refusal('protocol', 'The first call must be hello.');
    if (!Object.hasOwn(OPERATIONS, method) || (this.isOutdated && method !== 'status' && method !== 'stop'))
      throw new Refusal('protocol', `The hub (${VERSION}) has no operation "${method}".`, action('restartHub'));
    const operation = OPERATIONS[method as keyof typeof OPERATIONS] as Operation<typeof context, z.ZodType, unknown>;
    this.client.caller.lastActiveAt = this.services.bus.now();
    const cancelled = new AbortController();
    const abort = () => cancelled.abort();
    token.onCancellationRequested(abort);
    this.closed.signal.addEventListener('abort', abort);
    if (token.isCancellationRequested || this.closed.signal.aborted) abort();
    const { signal } = cancelled;
    const context = {
      ...this.services,
      ...this.control,
      ...this.client,
      ...call,
      place: call.place ?? this.client.caller.place,
      signal,
      closed: this.closed.signal,
    };
    try {
      this.enterZone?.();
      if (context.place) this.services.noteWorktree(context.place);
      if (context.place) this.follow(context, context.place.project);
      return await operation.run(context, parseInput(operation.input, input));
    } finally {
      this.closed.signal.removeEventListener('abort', abort);
    }
  }

  /** Once for each repository in which this client works. */
  private follow(context: BusContext, project: string): void {
    if (this.projects.has(project)) return;
    this.projects.add(project);
    followRepository(context, project);
  }

  private close(): void {
    this.closed.abort();
    this.rpc.dispose();
    try {
      if (!this.client) return;
      this.services.unsaved.set(this.client.caller.instance, 0, []);
      this.services.registry.disconnect(this.client.caller);
    } catch (error) {
      this.services.log(`A departure was not recorded. ${describeError(error)}`);
    }
  }
}
