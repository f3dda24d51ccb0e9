// One turn of a task's worker.
import { asRefusal, describeError } from '../base/errors';
import { abbreviate } from '../base/text';
import { renderMessages } from '../bus/render';
import type { Job } from '../bus/tasks/job';
import { commandsOf } from '../work/checks';
import { endStraysIn, markFor } from '../workspace/strays';
import { briefFor, priceReturn, whyCold } from './conversation';
import { allowanceFor, describeRequest, isAllowed } from './permissions';
import { installIfChanged, takeInDependencies } from './readyWorktree';
import { MAX_SUMMARY_CHARS, type TaskJob } from './taskJob';
import type { TurnWatch } from './turnWatch';
import { NO_ROOM, type Request, type WorkerEvent } from './worker';

const MAX_REFUSALS_KEPT = 20;
const MAX_WORDS_CHARS = 20_000;

export async function turn(queued: TaskJob, watch: TurnWatch): Promise<void> {
  const { context } = queued;
  const { worker, log } = context;
  const { folder, worktree, checkout, agent, port } = await queued.provideWorktree();
  const { task, job, news } = await gatherNews(queued, checkout);
  const mayRead = (path: string) => worker.mayRead(path, checkout);
  const { session, brief } = await chooseConversation(queued, job, () =>
    briefFor({ ...context, mayRead }, task, job, queued.facts.status !== 'pending'),
  );

  const refused = new Set(job.refused);
  const allowance = allowanceFor(context, { worktree, folder }, commandsOf(task, folder), job.granted);
  const allows = (request: Request) => {
    if (isAllowed(request, allowance)) return true;
    refused.add(abbreviate(describeRequest(request), 2000));
    log(`Refused: ${describeRequest(request)}`);
    return false;
  };
  const heard: Pick<Job, 'session' | 'said'> = {};
  const tell = (event: WorkerEvent) => {
    watch.note(event, log);
    if (event.type === 'said') heard.said = event.text.slice(-MAX_SUMMARY_CHARS);
    if (event.type !== 'session' || heard.session === event.id) return;
    heard.session = event.id;
    queued.keep({ session: event.id }).catch(() => undefined);
  };

  const prompt = [brief, news].filter(Boolean).join('\n\n') || 'You were interrupted. Go on with the task.';
  context.say(session ? `${agent} goes on` : `${agent} starts, in ${folder}`);
  log(`Told: ${prompt}`);
  const env = { ...context.env, ...markFor(worktree), PORT: port?.toString() };
  watch.isStarted = true;
  const end = await worker
    .takeTurn({ folder, worktree, checkout, agent, session, prompt, env, signal: context.signal, tell, allows })
    .then(
      (words) => ({ words }),
      (error: unknown) => ({ error }),
    );
  endStraysIn(worktree);
  const cached = heard.session === undefined ? undefined : await worker.cachedIn(heard.session);
  const always = {
    said: heard.said,
    cached,
    workedMs: watch.workedMs,
    refused: [...refused].slice(-MAX_REFUSALS_KEPT),
  };
  if ('words' in end)
    return queued.keep({
      ...always,
      said: end.words.slice(-MAX_SUMMARY_CHARS),
      lastWords: end.words.slice(-MAX_WORDS_CHARS),
      prompt: null,
      crashes: null,
    });
  await queued.keep(always);
  if (watch.fault) return queued.leave({ kind: 'failed', text: watch.fault });
  if (context.signal.aborted) return;
  if (asRefusal(end.error).code === NO_ROOM) return context.say(`is paused: ${describeError(end.error)}`);
  // The client has lost that conversation, or never stored it.
  await queued.crashed(job, end.error, heard.session ? {} : { session: null });
}

/** Gives the conversation to go on with, or else the brief for a new one. */
async function chooseConversation(queued: TaskJob, job: Job, makeBrief: () => Promise<string>) {
  const { worker, say, prices } = queued.context;
  const { client, model } = worker;
  if (job.client !== client) say(`is handed from ${job.client} to ${client}`);
  else if (job.session && job.model !== model) say(`goes on with ${model ?? "the client's own model"}`);
  const resumed = job.client === client ? job.session : undefined;
  const cold = resumed && whyCold(job, model, Date.now());
  const brief = resumed && !cold ? undefined : await makeBrief();
  const priced = cold && job.cached && priceReturn(job.cached, brief ?? '', prices(), Date.now());
  if (priced) queued.context.log(`${cold}. ${priced.why}`);
  const session = priced && priced.isFresh ? undefined : resumed;
  await queued.keep({ client, model: model ?? null, ...(!session && { session: null, cached: null }) });
  return { session, brief: session ? undefined : brief };
}

/** Brings its worktree up to date, and stores all that its worker has yet to be told. */
async function gatherNews(queued: TaskJob, checkout: string) {
  const { context, step } = queued;
  const { hub } = context;
  const mail = await hub.call('jobMail', step);
  const site = await queued.site();
  const { task, job } = site;
  const stacked = await takeInDependencies(context, site, queued.facts.waitsFor);
  const letters = renderMessages(
    mail.map((message) => ({ ...message, actions: [] })),
    'model',
  );
  const news = [job.prompt, letters, stacked.conflict].filter(Boolean).join('\n\n');
  const patch = { prompt: news || null, lastWords: null, need: null };
  await hub.call('keepJob', { ...step, patch, stackedOn: stacked.on, read: mail.map(({ id }) => id) });
  if (!stacked.conflict)
    await installIfChanged(context, await queued.site(), checkout).then(
      (installed) => queued.keep({ installed }),
      () => undefined,
    );
  return { task, job, news };
}
