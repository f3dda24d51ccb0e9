// One turn of a task's worker.
import { abbreviate } from '../base/text';
import { renderMessages } from '../bus/render';
import { commandsOf } from '../work/checks';
import { endStraysIn, markFor } from '../workspace/strays';
import { allowanceFor, describeRequest, isAllowed } from './permissions';
import { openingPrompt } from './prompts';
import { installIfChanged, takeInDependencies } from './readyWorktree';
import type { TaskJob } from './taskJob';
import type { TurnWatch } from './turnWatch';
import type { Request, WorkerEvent } from './worker';

const MAX_REFUSALS_KEPT = 20;
const MAX_WORDS_CHARS = 20_000;

export async function turn(queued: TaskJob, watch: TurnWatch): Promise<void> {
  const { context } = queued;
  const { worker, log } = context;
  const { folder, worktree, checkout, agent, port } = await queued.provideWorktree();
  const { task, job, session, news } = await gatherNews(queued, checkout);

  const refused = new Set(job.refused);
  const allowance = allowanceFor(context, { worktree, folder }, commandsOf(task, folder), job.granted);
  const allows = (request: Request) => {
    if (isAllowed(request, allowance)) return true;
    refused.add(abbreviate(describeRequest(request), 2000));
    log(`Refused: ${describeRequest(request)}`);
    return false;
  };
  const opened = new Set<string>();
  const tell = (event: WorkerEvent) => {
    watch.note(event, log);
    if (event.type !== 'session' || opened.has(event.id)) return;
    opened.add(event.id);
    queued.keep({ session: event.id }).catch(() => undefined);
  };

  const prompt = session
    ? news || 'You were interrupted. Go on with the task.'
    : [openingPrompt(task), news].filter(Boolean).join('\n\n');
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
  const always = { workedMs: watch.workedMs, refused: [...refused].slice(-MAX_REFUSALS_KEPT) };
  if ('words' in end)
    return queued.keep({ ...always, lastWords: end.words.slice(-MAX_WORDS_CHARS), prompt: null, crashes: null });
  await queued.keep(always);
  if (watch.fault) return queued.leave({ kind: 'failed', text: watch.fault });
  if (context.signal.aborted) return;
  // The client has lost that conversation, or never stored it.
  await queued.crashed(job, end.error, opened.size > 0 ? {} : { session: null });
}

/** Brings its worktree up to date, and stores all that its worker has yet to be told. */
async function gatherNews(queued: TaskJob, checkout: string) {
  const { context, step } = queued;
  const { hub, worker } = context;
  const mail = await hub.call('jobMail', step);
  const site = await queued.site();
  const { task, job } = site;
  const stacked = await takeInDependencies(context, site, queued.facts.waitsFor);
  const letters = renderMessages(
    mail.map((message) => ({ ...message, actions: [] })),
    'model',
  );
  const news = [job.prompt, letters, stacked.conflict].filter(Boolean).join('\n\n');
  const session = job.client === worker.client ? job.session : undefined;
  const patch = { prompt: news || null, client: worker.client, session: session ?? null, lastWords: null, need: null };
  await hub.call('keepJob', { ...step, patch, stackedOn: stacked.on, read: mail.map(({ id }) => id) });
  if (!stacked.conflict)
    await installIfChanged(context, await queued.site(), checkout).then(
      (installed) => queued.keep({ installed }),
      () => undefined,
    );
  return { task, job, session, news };
}
