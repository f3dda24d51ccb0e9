// A commit's CI. GitHub has two kinds of report, check runs and statuses, and a repository may use both or neither.
import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { asRefusal } from '../core/base/errors';
import { PASSING_FAULTS, type CiState } from '../core/work/forge';
import type { Gh } from './gh';

const MAX_LOG_CHARS = 8000;
const FAILED = ['failure', 'timed_out', 'error'];
const PASSED = ['success', 'neutral', 'skipped'];

const text = z.string().nullish();
const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  conclusion: text,
  app: z.object({ slug: text }).nullish(),
  output: z.object({ title: text, summary: text, text }).nullish(),
});
const status = z.object({ context: z.string(), state: z.string(), description: text, target_url: text });
const checkRuns = z.object({ check_runs: z.array(checkRun) }).transform((page) => page.check_runs);
// Its own state says "pending" where there is no status at all.
const statuses = z.object({ statuses: z.array(status) }).transform((page) => page.statuses);

/** What follows the last error is the job's cleaning up. */
function endOfLog(log: string): string {
  const lines = stripVTControlCharacters(log).split(/\r?\n/);
  const end = lines.findLastIndex((line) => line.includes('##[error]')) + 1 || lines.length;
  const plain = lines.slice(0, end).map((line) => line.replace(/^\uFEFF?\d{4}-\S+Z /, ''));
  return plain.join('\n').trim().slice(-MAX_LOG_CHARS);
}

export async function readCi(gh: Gh, repository: string, commit: string): Promise<CiState> {
  async function readLog({ id, app, output }: z.output<typeof checkRun>): Promise<string> {
    // For Actions, a check run's id is its job's. A log may have expired.
    const log =
      app?.slug === 'github-actions' &&
      (await gh.text(repository, `/actions/jobs/${id}/logs`).catch((error: unknown) => {
        if (PASSING_FAULTS.includes(asRefusal(error).code)) throw error;
      }));
    return (
      endOfLog(log || [output?.title, output?.summary, output?.text].filter(Boolean).join('\n')) || 'It has no log.'
    );
  }
  // A token may be allowed only one of the two.
  const list = <Item>(kind: string, schema: z.ZodType<Item[]>) =>
    gh.list(repository, `/commits/${commit}/${kind}`, schema).catch((error: unknown) => {
      if (asRefusal(error).code !== 'forbidden') throw error;
    });
  const [runs, reported] = [await list('check-runs', checkRuns), await list('status', statuses)];
  const jobs = [
    ...(runs ?? []).map((run) => ({
      name: run.name,
      result: run.conclusion ?? 'pending',
      readLog: () => readLog(run),
    })),
    ...(reported ?? []).map((each) => ({
      name: each.context,
      result: each.state,
      readLog: () =>
        Promise.resolve([each.description, each.target_url].filter(Boolean).join('\n') || 'It has no log.'),
    })),
  ];
  return {
    isReadable: runs !== undefined && reported !== undefined,
    count: jobs.length,
    running: jobs.filter(({ result }) => result === 'pending').length,
    failed: jobs.filter(({ result }) => FAILED.includes(result)),
    unfinished: jobs.flatMap(({ name, result }) => ([...FAILED, ...PASSED, 'pending'].includes(result) ? [] : [name])),
  };
}
