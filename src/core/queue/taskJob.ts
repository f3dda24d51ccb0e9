// What the steps on one task share: its job, and the ways in which a step can end. Each step can be killed, and is then taken again.
import { asRefusal, describeError, Refusal } from '../base/errors';
import { abbreviate, oneLine } from '../base/text';
import type { Job, JobPatch, Need } from '../bus/tasks/job';
import type { TaskFacts } from '../bus/tasks/jobOperations';
import { isOpen } from '../bus/tasks/task';
import type { Prices } from '../usage/prices';
import type { WorkContext } from '../work/context';
import { startTask } from '../work/start';
import { MAX_CRASHES, TRIES_PER_MODEL, type Bounds } from './decide';
import type { Worker } from './worker';

const MAX_REPAIRS = 3;
const FIRST_RETRY_MS = 2000;
export const MAX_SUMMARY_CHARS = 2000;

export interface JobContext extends WorkContext {
  bounds: Bounds;
  worker: Worker;
  reviewer?: Worker;
  prices: () => Prices;
  /** The same, for the checks of a worktree that has this port. */
  withPort: (port: number | undefined) => WorkContext;
  /** `say` is for whoever watches the queue, and goes to the task's log too. */
  log: (text: string) => void;
  say: (text: string) => void;
}

export class TaskJob {
  readonly step;

  constructor(
    readonly context: JobContext,
    readonly facts: TaskFacts,
  ) {
    this.step = { id: facts.id, agent: context.bounds.agent };
  }

  async leave(need: Need, patch: JobPatch = {}): Promise<void> {
    await this.keep({ ...patch, need });
  }

  /** For a submission that has come to a bound before it was reviewed. */
  async leaveUnreviewed({ text }: Need): Promise<void> {
    const { hub, reviewer } = this.context;
    const { number, change } = (await hub.call('prepareReview', this.step)).work.submission;
    const review = { submission: number, tree: change.tree, client: reviewer?.client ?? '', summary: text };
    await hub.call('keepReview', { ...this.step, review: { ...review, verdict: 'failed' } });
  }

  /** For an error that no step expected. */
  async fail(error: unknown): Promise<void> {
    const { code, message, suggestion, evidence } = asRefusal(error);
    const text = [message, suggestion].filter(Boolean).join(' ');
    const kind = this.facts.awaitsMerge ? 'merge' : ['not_allowed', 'setup_failed'].includes(code) ? 'check' : 'failed';
    await this.leave({ kind, text, evidence });
  }

  provideWorktree() {
    const { context, facts } = this;
    const job = facts.job ?? { client: context.worker.client };
    return startTask(context, { ...this.step, isLaunched: isOpen(facts), job, pr: context.bounds.pr }).then(
      (started) => {
        for (const line of [...(started.findings ?? []), started.warning])
          if (typeof line === 'string') context.log(line);
        return started;
      },
    );
  }

  async site() {
    const site = await this.context.hub.call('taskSite', { id: this.step.id });
    const { job, branch } = site.work;
    if (!job || !branch) throw new Refusal('withdrawn', `${this.step.id} is no longer the queue's.`);
    return { ...site, job, work: { ...site.work, branch } };
  }

  keep(patch: JobPatch): Promise<void> {
    return this.context.hub.call('keepJob', { ...this.step, patch });
  }

  noteFailure({ failures = 0 }: Job): Promise<void> {
    return this.keep({ failures: failures + 1 });
  }

  /** With `isRecorded` its history has the step already. */
  async repair(job: Job, need: Need, prompt: string | undefined, { isRecorded = false } = {}): Promise<void> {
    const repairs = (job.repairs ?? 0) + 1;
    this.context.log([need.text, need.evidence].filter(Boolean).join('\n'));
    // Each of its models gets its tries.
    const limit = Math.max(MAX_REPAIRS, TRIES_PER_MODEL * (this.context.bounds.models[job.client] ?? 1) - 1);
    if (need.kind === 'check' && !isRecorded) await this.noteFailure(job);
    if (repairs > limit) return this.stuck(job, need, prompt);
    const step = isRecorded ? undefined : 'sent it back, since its work is not done';
    await this.context.hub.call('keepJob', { ...this.step, patch: { repairs, prompt, lastWords: null }, step });
    this.context.say(`goes back to its worker (${repairs} of ${limit}): ${abbreviate(oneLine(need.text), 200)}`);
  }

  /** A worker that was refused something, and did not finish, may need just that. */
  stuck({ refused = [] }: Job, need: Need, prompt?: string): Promise<void> {
    const text = `${abbreviate(need.text, MAX_SUMMARY_CHARS)}\nIts worker was refused:\n${refused.join('\n')}`;
    const asked = refused.length > 0 && { kind: 'permission' as const, text, requests: refused };
    return this.leave({ ...need, ...asked }, { prompt, lastWords: null });
  }

  async crashed({ crashes }: Job, error: unknown, patch: JobPatch): Promise<void> {
    const { code, message, evidence } = asRefusal(error);
    const count = (crashes?.count ?? 0) + 1;
    const delayMs = FIRST_RETRY_MS * 4 ** (count - 1);
    const text = abbreviate(oneLine([message, evidence?.trim().split('\n').at(-1)].filter(Boolean).join(' ')), 500);
    this.context.log(describeError(error));
    const counted = { ...patch, crashes: { count, text, retryAt: Date.now() + delayMs } };
    if (code === 'too_large') return this.leave({ kind: 'failed', text });
    if (count >= MAX_CRASHES) return this.leave({ kind: 'failed', text, evidence }, counted);
    await this.keep(counted);
    this.context.say(`is tried again in ${delayMs / 1000} s: ${text}`);
  }
}
