// The steps that take one task from a worktree to its target. Each can be killed, and is then taken again.
import { asRefusal, describeError, Refusal } from '../base/errors';
import { abbreviate, oneLine } from '../base/text';
import { renderMessages } from '../bus/render';
import type { Job, JobPatch, Need } from '../bus/tasks/job';
import type { TaskFacts } from '../bus/tasks/jobOperations';

import { isOpen, shortCommit } from '../bus/tasks/task';
import { commitSubmission } from '../work/approvedCommit';
import { presentChange } from '../work/change';
import { commandsOf, tickItem } from '../work/checks';
import { repositoryAt, type WorkContext } from '../work/context';
import { mergeTask } from '../work/merge';
import { closeChecked } from '../work/review';
import { isManifest } from '../work/setup/installers';
import { startTask } from '../work/start';
import { submitChecked } from '../work/submit';
import { markFor, endStraysIn } from '../workspace/strays';
import { MAX_CRASHES } from './decide';
import { describeRequest, isAllowed } from './permissions';
import { openingPrompt, openItems, readLastWords } from './prompts';
import { installIfChanged, takeInDependencies } from './readyWorktree';
import type { TurnWatch } from './turnWatch';
import type { Request, Worker, WorkerEvent } from './worker';
import { valueFor } from '../work/repositorySettings';
import { findPlace } from '../workspace/worktree';

const MAX_REPAIRS = 3;
const FIRST_RETRY_MS = 2000;
const MAX_REFUSALS_KEPT = 20;
const MAX_WORDS_CHARS = 20_000;
const MAX_SUMMARY_CHARS = 2000;
/** What a worker can mend of all that refuses a submission. */
const WORKERS_FAULTS = ['check_failed', 'conflict', 'local_link', 'nested_repository'];

export interface JobContext extends WorkContext {
  /** Who runs the queue. */
  agent: string;
  worker: Worker;
  /** The same, for the checks of a worktree that has this port. */
  withPort: (port: number | undefined) => WorkContext;
  /** `say` is for whoever watches the queue, and goes to the task's log too. */
  log: (text: string) => void;
  say: (text: string) => void;
}

export class JobSteps {
  private readonly step;

  constructor(
    private readonly context: JobContext,
    private readonly facts: TaskFacts,
  ) {
    this.step = { id: facts.id, agent: context.agent };
  }

  async turn(watch: TurnWatch): Promise<void> {
    const { context } = this;
    const { hub, worker, log } = context;
    const started = await this.provideWorktree();
    const { folder, worktree, checkout, agent, port } = started;
    const mail = await hub.call('jobMail', this.step);
    const site = await this.site();
    const { task, job } = site;
    const stacked = await takeInDependencies(context, site, this.facts.waitsFor);
    const prompt = [
      job.prompt,
      renderMessages(
        mail.map((message) => ({ ...message, actions: [] })),
        'model',
      ),
      stacked.conflict,
    ]
      .filter(Boolean)
      .join('\n\n');
    const session = job.client === worker.client ? job.session : undefined;
    const patch = {
      prompt: prompt || null,
      client: worker.client,
      session: session ?? null,
      lastWords: null,
      need: null,
    };
    await hub.call('keepJob', { ...this.step, patch, stackedOn: stacked.on, read: mail.map(({ id }) => id) });
    if (!stacked.conflict)
      await installIfChanged(context, await this.site(), checkout).then(
        (installed) => this.keep({ installed }),
        () => undefined,
      );

    const refused = new Set(job.refused);
    const allowance = {
      worktree,
      folder,
      checks: commandsOf(task, folder).map(({ words }) => words),
      allowed: context.settings.allowedCommands,
      granted: [
        ...(job.granted ?? []),
        ...(valueFor(context.settings.workerCommands, findPlace(folder).project) ?? []),
      ],
      guarded: context.footprint.configNames,
    };
    const allows = (request: Request) => {
      if (isAllowed(request, allowance)) return true;
      refused.add(abbreviate(describeRequest(request), 2000));
      log(`Refused: ${describeRequest(request)}`);
      return false;
    };
    const opened = new Set<string>();
    const tell = (event: WorkerEvent) => {
      if (event.type === 'said') log(event.text);
      if (event.type === 'toolStarted' && !watch.isRunning(event.id)) log(`> ${abbreviate(event.call, 1000)}`);
      if (event.type === 'toolEnded' && event.result.trim())
        log(abbreviate(event.result.trim(), 1000).replace(/^/gm, '  | '));
      watch.note(event);
      if (event.type !== 'session' || opened.has(event.id)) return;
      opened.add(event.id);
      this.keep({ session: event.id }).catch(() => undefined);
    };

    const text = session
      ? prompt || 'You were interrupted. Go on with the task.'
      : [openingPrompt(task), prompt].filter(Boolean).join('\n\n');
    context.say(session ? `${agent} goes on` : `${agent} starts, in ${folder}`);
    log(`Told: ${text}`);
    const env = { ...context.env, ...markFor(worktree), PORT: port?.toString() };
    watch.isStarted = true;
    const end = await worker
      .takeTurn({ folder, worktree, checkout, agent, session, prompt: text, env, signal: context.signal, tell, allows })
      .then(
        (words) => ({ words }),
        (error: unknown) => ({ error }),
      );
    endStraysIn(worktree);
    const always = { workedMs: watch.workedMs, refused: [...refused].slice(-MAX_REFUSALS_KEPT) };
    if ('words' in end)
      return this.keep({ ...always, lastWords: end.words.slice(-MAX_WORDS_CHARS), prompt: null, crashes: null });
    await this.keep(always);
    if (watch.fault) return this.leave({ kind: 'failed', text: watch.fault });
    if (context.signal.aborted) return;
    // The client has lost that conversation, or never stored it.
    await this.crashed(job, end.error, opened.size > 0 ? {} : { session: null });
  }

  /** Judges the work of a turn that has ended, and submits it if it is done. */
  async check(): Promise<void> {
    const { id } = this.step;
    const { task, job } = await this.site();
    if (!isOpen(task)) return this.commit();
    const { worktree, checkout, agent, port } = await this.provideWorktree();
    const context = this.context.withPort(port);
    const { summary, question, done } = readLastWords(job.lastWords ?? '');
    for (const index of done.map((number) => number - 1))
      if (task.checklist[index]?.done === false && !task.checklist[index].command)
        await tickItem(context, { id, index, agent });
    const site = await this.site();
    if (question) return this.stuck(job, { kind: 'question', text: question });
    const { change } = await presentChange(context, repositoryAt(context, worktree), site.work, site.work.branch);
    if (change.fileCount === 0)
      return this.stuck(job, { kind: 'question', text: `Its worker changed nothing, and said:\n${summary}` });
    const open = openItems(site.task);
    if (open.length > 0) {
      const text = `These items are not done:\n${open.join('\n')}`;
      return this.repair(
        job,
        { kind: 'question', text: `${text}\nIts worker said:\n${summary}` },
        `${text}\nDo them, and name them in a line that starts with "DONE:".`,
      );
    }

    try {
      await this.keep({ installed: await installIfChanged(context, site, checkout) });
      for (const [index, { command }] of task.checklist.entries())
        if (command) await this.runCheck(context, index, command, agent);
      // Someone has written to its worker meanwhile, which takes another turn.
      if ((await context.hub.call('jobMail', this.step)).length > 0) return;
      await submitChecked(context, { id, agent, summary: abbreviate(summary || task.title, MAX_SUMMARY_CHARS) });
    } catch (error) {
      const { code, message, suggestion, evidence } = asRefusal(error);
      if (context.signal.aborted) return;
      const isWorkers =
        WORKERS_FAULTS.includes(code) || (code === 'setup_failed' && change.files.some(({ path }) => isManifest(path)));
      if (!isWorkers) throw error;
      const request = code === 'check_failed' ? 'Mend it.' : suggestion;
      return await this.repair(
        job,
        { kind: 'check', text: message, evidence },
        [message, evidence, request].filter(Boolean).join('\n'),
      );
    } finally {
      endStraysIn(worktree);
    }
    await this.commit();
  }

  /** A dependency has been submitted again. No model is asked unless that conflicts, or fails a check. */
  async restack(): Promise<void> {
    await this.provideWorktree();
    const site = await this.site();
    const patch = { prompt: null, lastWords: site.task.summary ?? '', tip: null };
    const { on, conflict } = await takeInDependencies(this.context, site, this.facts.waitsFor);
    if (!conflict && JSON.stringify(on) === JSON.stringify(site.work.stackedOn ?? {}))
      throw new Refusal(
        'files_changed',
        'Its dependency has changed, and cannot be taken in while its worktree has uncommitted files.',
      );
    const reopens = 'took in the new work of its dependency';
    await this.context.hub.call('keepJob', {
      ...this.step,
      patch: { ...patch, prompt: conflict ?? null },
      stackedOn: on,
      reopens,
    });
    this.context.say(reopens);
  }

  async approve(): Promise<void> {
    await closeChecked(this.context, { ...this.step, approved: true, byChecks: true }, { mayRunChecks: false });
  }

  async land(): Promise<void> {
    const { context, facts } = this;
    try {
      const { task, findings = [] } = await mergeTask(context, this.step);
      for (const line of findings) if (typeof line === 'string') context.log(line);
      context.say(`landed in ${task.target ?? ''} as ${shortCommit(task.merge?.commit ?? '')}`);
    } catch (error) {
      const { code, message, evidence } = asRefusal(error);
      if (code !== 'sent_back' || !facts.job) throw error;
      // Its worker has the notice of it.
      await this.repair(facts.job, { kind: 'check', text: message, evidence }, undefined);
    }
  }

  async leave(need: Need, patch: JobPatch = {}): Promise<void> {
    await this.keep({ ...patch, need });
  }

  /** For an error that no step expected. */
  async fail(error: unknown): Promise<void> {
    const { code, message, suggestion, evidence } = asRefusal(error);
    const text = [message, suggestion].filter(Boolean).join(' ');
    const kind = this.facts.awaitsMerge ? 'merge' : ['not_allowed', 'setup_failed'].includes(code) ? 'check' : 'failed';
    await this.leave({ kind, text, evidence });
  }

  private provideWorktree() {
    const { context, facts } = this;
    const job = facts.job ?? { client: context.worker.client };
    return startTask(context, { ...this.step, isLaunched: isOpen(facts), job }).then((started) => {
      for (const line of [...(started.findings ?? []), started.warning])
        if (typeof line === 'string') context.log(line);
      return started;
    });
  }

  private async site() {
    const site = await this.context.hub.call('taskSite', { id: this.step.id });
    const { job, branch } = site.work;
    if (!job || !branch) throw new Refusal('withdrawn', `${this.step.id} is no longer the queue's.`);
    return { ...site, job, work: { ...site.work, branch } };
  }

  private keep(patch: JobPatch): Promise<void> {
    return this.context.hub.call('keepJob', { ...this.step, patch });
  }

  /** A failure is run once more, before it costs a repair. */
  private async runCheck(context: WorkContext, index: number, command: string, agent: string): Promise<void> {
    const run = () => tickItem(context, { id: this.step.id, index, agent });
    await run().catch(async (first: unknown) => {
      if (asRefusal(first).code !== 'check_failed') throw first;
      await run().catch((error: unknown) => {
        const { code, evidence } = asRefusal(error);
        throw code === 'check_failed'
          ? new Refusal(code, `The check ${JSON.stringify(command)} fails.`).showing(evidence)
          : error;
      });
      this.context.say(`the check ${JSON.stringify(command)} is flaky: it failed, and then passed`);
      await this.keep({ flaky: [...new Set([...((await this.site()).job.flaky ?? []), command])] });
    });
  }

  private async commit(): Promise<void> {
    const { task, work } = await this.site();
    const { submission } = work;
    const tip =
      submission?.change &&
      (await commitSubmission(this.context, task, work.branch, { ...submission, change: submission.change }));
    await this.keep({ tip, lastWords: null });
    this.context.say(task.hasChecks ? 'passed its checks, and is submitted' : 'is submitted, with no check to run');
  }

  private async repair(job: Job, need: Need, prompt: string | undefined): Promise<void> {
    const repairs = (job.repairs ?? 0) + 1;
    this.context.log([need.text, need.evidence].filter(Boolean).join('\n'));
    if (repairs > MAX_REPAIRS) return this.stuck(job, need, prompt);
    await this.keep({ repairs, prompt, lastWords: null });
    this.context.say(`goes back to its worker (${repairs} of ${MAX_REPAIRS}): ${abbreviate(oneLine(need.text), 200)}`);
  }

  /** A worker that was refused something, and did not finish, may need just that. */
  private stuck({ refused = [] }: Job, need: Need, prompt?: string): Promise<void> {
    const text = `${abbreviate(need.text, MAX_SUMMARY_CHARS)}\nIts worker was refused:\n${refused.join('\n')}`;
    const asked = refused.length > 0 && { kind: 'permission' as const, text, requests: refused };
    return this.leave({ ...need, ...asked }, { prompt, lastWords: null });
  }

  private async crashed({ crashes }: Job, error: unknown, patch: JobPatch): Promise<void> {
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
