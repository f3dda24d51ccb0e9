import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { CancellationTokenSource, ResponseError, type MessageConnection } from 'vscode-jsonrpc/node';
import { Emitter } from '../core/base/emitter';
import type { Environment } from '../core/base/environment';
import { randomName } from '../core/base/sockets';
import { action } from '../core/base/actions';
import { Refusal, type RefusalData } from '../core/base/errors';
import { VERSION } from '../core/base/version';
import type { Holding, HoldingsQuestion } from '../core/cache/heldLines/holdings';
import { findCacheFolder, findStateFolder, type StateFolder } from '../core/storage/stateFolder';
import type { Place } from '../core/workspace/worktree';
import { launchHub } from './launch';
import { reachOwner } from './owners';
import { isSigned, newSecret, sign, unprovenHub, type HubProof } from './proof';
import {
  PROTOCOL,
  REFUSED,
  type Hello,
  type HubEvent,
  type InputOf,
  type OperationName,
  type ResultOf,
  type StopReason,
} from './protocol';
import { rpcOver } from './rpc';

export interface HubClientOptions {
  env: Environment;
  /** Where `hub.js` is. */
  runtimeFolder: string;
  /** Asked anew for each connection. */
  introduce: () => Omit<Hello, 'version' | 'cacheFolder' | 'instance'>;
  timeoutMs?: () => number;
  /** For an agent's process: what its conversations hold. */
  holdings?: (question: HoldingsQuestion) => Holding[];
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Replaces the usual time limit. */
  timeoutMs?: number;
  /** Time that the operation itself is expected to wait, on top of the limit. */
  waitMs?: number;
  /** Where the call comes from, if that may not be where the connection is. */
  place?: Place;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const RETRY_MS = 1000;

/** A connection to the hub that starts one if need be, and resends a call until some hub has answered it. */
export class HubClient {
  readonly events = new Emitter<HubEvent>();
  readonly connected = new Emitter();
  /** With the reason, if a connection could not be made. */
  readonly disconnected = new Emitter<unknown>();
  readonly state: StateFolder;
  private readonly instance = randomName();
  private calls = 0;
  private isStaying = false;
  private link: Promise<MessageConnection> | undefined;
  private linked: Socket | undefined;
  private socket: Socket | undefined;
  private ownerPid: number | undefined;
  private stopReason: StopReason | undefined;
  private readonly closing = new AbortController();

  constructor(private readonly options: HubClientOptions) {
    this.state = findStateFolder(options.env);
  }

  get isConnected(): boolean {
    return this.linked !== undefined;
  }

  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options: CallOptions = {},
  ): Promise<ResultOf<Name>> {
    const { signal, waitMs = 0, timeoutMs = this.options.timeoutMs?.() ?? DEFAULT_TIMEOUT_MS } = options;
    const call = { request: `${this.instance}-${++this.calls}`, input, place: options.place };
    const startedAt = performance.now();
    const cancellation = new CancellationTokenSource();

    const send = async (): Promise<ResultOf<Name>> => {
      for (let isResend = false; ; isResend = true) {
        // A wait must not undo `oracle hub stop`. It goes on when something else has started a hub.
        const mayStart = !(isResend && waitMs > 0 && this.stopReason === 'asked');
        const rpc = await this.connect(mayStart).catch((error: unknown) => {
          if (mayStart || !isStopped(error)) throw error;
        });
        if (cancellation.token.isCancellationRequested) throw cancelled();
        if (!rpc) {
          await sleep(RETRY_MS);
          continue;
        }
        try {
          return await rpc.sendRequest(name, { ...call, ageMs: performance.now() - startedAt }, cancellation.token);
        } catch (error) {
          rethrowRefusal(error);
          await sleep(5); // The connection broke. Its close event clears it.
        }
      }
    };

    return new Promise((resolve, reject) => {
      const giveUp = (error: Refusal) => {
        cancellation.cancel();
        reject(error);
      };
      const onAbort = () => giveUp(cancelled());
      const timer = setTimeout(
        () => giveUp(this.timedOut(timeoutMs)),
        Math.min(timeoutMs + Math.max(0, waitMs), 2 ** 31 - 1),
      );
      signal?.addEventListener('abort', onAbort);
      if (signal?.aborted) onAbort();
      send()
        .finally(() => {
          clearTimeout(timer);
          signal?.removeEventListener('abort', onAbort);
        })
        .then(resolve, reject);
    });
  }

  /** Keeps a connection up for its events. A hub that was told to stop is not started again for that alone. */
  stayConnected(): void {
    if (this.isStaying) return;
    this.isStaying = true;
    const { signal } = this.closing;
    const loop = async () => {
      for (let failures = 0; !signal.aborted;) {
        try {
          const rpc = await this.connect(this.stopReason !== 'asked');
          failures = 0;
          await new Promise((resolve) => rpc.onDispose(resolve));
        } catch {
          const pauseMs = this.stopReason === 'asked' ? RETRY_MS : Math.min(RETRY_MS * 2 ** failures++, 60_000);
          await sleep(pauseMs, undefined, { ref: false });
        }
      }
    };
    void loop();
  }

  close(): void {
    this.closing.abort();
    this.socket?.destroy();
  }

  private async connect(mayStart: boolean): Promise<MessageConnection> {
    const isOurAttempt = !this.link;
    this.link ??= this.open(mayStart).catch((error: unknown) => {
      this.link = undefined;
      this.disconnected.fire(error);
      throw error;
    });
    try {
      return await this.link;
    } catch (error) {
      const onlyLooked = !isOurAttempt && mayStart && isStopped(error);
      if (onlyLooked) return this.connect(mayStart);
      throw error;
    }
  }

  private async open(mayStart: boolean): Promise<MessageConnection> {
    for (let attempt = 0; ; attempt++) {
      if (this.closing.signal.aborted) throw cancelled();
      const hello = {
        ...this.options.introduce(),
        version: VERSION,
        protocol: PROTOCOL,
        cacheFolder: findCacheFolder(this.options.env),
        timeZone: this.options.env.TZ,
        instance: this.instance,
      };
      const { socket, pid, secret } = await reachOwner(this.state.owners);
      this.ownerPid = pid;
      if (socket) {
        const rpc = await this.greet(socket, hello, secret);
        if (rpc) return rpc;
      } else if (!mayStart || hello.passive) {
        throw new Refusal('hub_stopped', 'The hub is not running.');
      } else if (this.stopReason === 'superseded') {
        // The newer client that asked for this gets the first chance to start its own.
        this.stopReason = undefined;
        await sleep(RETRY_MS);
      } else {
        await launchHub(this.options.runtimeFolder, this.state.home);
      }
      if (attempt > 1) await sleep(Math.min(10 * attempt, RETRY_MS));
    }
  }

  /** Undefined if the hub went away before it answered. */
  private async greet(socket: Socket, hello: Hello, secret?: string): Promise<MessageConnection | undefined> {
    const rpc = rpcOver(socket, 'client');
    this.socket = socket;
    if (this.stopReason === 'superseded') this.stopReason = undefined;
    socket.on('close', () => {
      const isLinked = this.linked === socket;
      if (isLinked) this.link = this.linked = undefined;
      rpc.dispose();
      if (isLinked) this.disconnected.fire(undefined);
    });
    rpc.listen();
    if (this.closing.signal.aborted) socket.destroy();
    try {
      const proof = secret && (await this.exchangeProofs(rpc, secret));
      this.serve(rpc, socket);
      await rpc.sendRequest('hello', { request: '', input: { ...hello, proof } });
    } catch (error) {
      socket.destroy();
      if (error instanceof Refusal) throw error;
      rethrowRefusal(error);
    }
    if (socket.destroyed) return undefined;
    this.linked = socket;
    if (this.stopReason === 'asked') this.stopReason = undefined;
    queueMicrotask(() => this.connected.fire());
    return rpc;
  }

  /** Gives our proof, once the hub has given its own. */
  private async exchangeProofs(rpc: MessageConnection, secret: string): Promise<string> {
    const challenge = newSecret();
    const answer = await rpc
      .sendRequest<Partial<HubProof> | null>('prove', { request: '', input: { challenge } })
      .catch((error: unknown) => {
        // The words of a refusal would be shown as ours.
        if (!(error instanceof ResponseError) || error.code !== REFUSED) throw error;
      });
    if (!isSigned(answer?.proof, secret, 'hub', challenge)) throw unprovenHub(this.state.owners);
    return sign(secret, 'client', answer?.challenge ?? '');
  }

  /** Takes the hub's events and answers its questions. */
  private serve(rpc: MessageConnection, socket: Socket): void {
    rpc.onNotification('event', (event: HubEvent) => {
      // A newer client may have come just before our hello.
      if (event.type === 'stopping' && (this.linked === socket || event.reason === 'superseded'))
        this.stopReason = event.reason;
      this.events.fire(event);
    });
    rpc.onRequest('holdings', (question: HoldingsQuestion) => this.options.holdings?.(question) ?? []);
  }

  private timedOut(timeoutMs: number): Refusal {
    const hub = this.ownerPid ? `The hub (process ${this.ownerPid})` : 'The hub';
    const advice = 'A change may still be made when it answers, so look before you repeat one.';
    return new Refusal('hub_timeout', `${hub} did not answer within ${timeoutMs / 1000} s.`, advice, action('doctor'));
  }
}

export const isStopped = (error: unknown): boolean => error instanceof Refusal && error.code === 'hub_stopped';

const cancelled = () => new Refusal('cancelled', 'The call was cancelled.');

function rethrowRefusal(error: unknown): void {
  if (error instanceof ResponseError && error.code === REFUSED)
    throw Refusal.from({ ...(error.data as RefusalData), message: error.message });
}
