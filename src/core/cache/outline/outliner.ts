import { once } from 'node:events';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { asRefusal, Refusal } from '../../base/errors';
import type { Answer, OutlineRequest, Question, WorkerReply, WorkerRequest } from './outlineWorker';

/** For each of the two attempts: with a parser, and without. */
const DEADLINE_MS = 5000;
const IDLE_MS = 20_000;
const HEAP = { maxOldGenerationSizeMb: 512 };

/**
 * Answers questions on a file's text in a worker thread, so that no file can hold up the caller's other work.
 * The thread is ended at a deadline and when it is idle, which is also the only way to get a parser's memory back.
 */
export class Outliner {
  private worker: Worker | undefined;
  private idleTimer: NodeJS.Timeout | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly runtimeFolder: string) {}

  async ask<Asked extends Question>(question: Asked, request: OutlineRequest): Promise<Answer<Asked>> {
    const attempt = (mayParse: boolean) => this.attempt<Asked>({ ...request, question, mayParse });
    const replied = this.queue.then(() => attempt(true).catch(() => attempt(false)));
    this.queue = replied.catch(() => undefined);
    const reply = await replied.catch((error: unknown) => {
      const message = `${request.name} could not be outlined: ${asRefusal(error).message}.`;
      throw new Refusal('no_outline', message, 'Use grep, or offset and limit.');
    });
    if ('answer' in reply) return reply.answer;
    throw Refusal.from(reply.refusal);
  }

  private async attempt<Asked extends Question>(request: WorkerRequest): Promise<WorkerReply<Asked>> {
    clearTimeout(this.idleTimer);
    const worker = (this.worker ??= this.start());
    const deadline = new AbortController();
    // This timer is also what keeps the process alive meanwhile.
    const timer = setTimeout(() => deadline.abort(), DEADLINE_MS);
    try {
      worker.postMessage(request);
      const [reply] = (await once(worker, 'message', deadline)) as [WorkerReply<Asked>];
      this.idleTimer = setTimeout(() => this.stop(), IDLE_MS).unref();
      return reply;
    } catch (error) {
      this.stop();
      throw deadline.signal.aborted ? new Error('it took too long') : error;
    } finally {
      clearTimeout(timer);
      worker.unref();
    }
  }

  /** An attempt hears of its own errors. One that comes after its deadline must not end the process. */
  private start(): Worker {
    return new Worker(join(this.runtimeFolder, 'outline.js'), { resourceLimits: HEAP }).on('error', () => undefined);
  }

  private stop(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
