// Whether a worker that goes back to a task resumes its conversation or begins a new one, and what it is then told.
import { formatNumber, truncate } from '../base/text';
import { quoted } from '../bus/render';
import type { Job } from '../bus/tasks/job';
import type { TaskView } from '../bus/tasks/taskView';
import { rewriteUsd } from '../usage/contextGauge';
import { formatUsd, type Prices } from '../usage/prices';
import { estimateTokens } from '../usage/tokens';
import type { WorkContext } from '../work/context';
import { diffOf } from '../work/diff';
import { openingPrompt } from './prompts';

const MAX_DIFF_CHARS = 30_000;
/** What conversations were seen to read again after a compaction. */
const READ_AGAIN_TOKENS = 12_000;

/** For a new conversation: the task and, if it has been begun, the work so far and the last words of the one before. */
export async function briefFor(context: WorkContext, task: TaskView, { said }: Job, isBegun: boolean): Promise<string> {
  const { patch = '' } = isBegun ? await diffOf(context, task.id, { withPatch: true }) : {};
  const cut = patch.length > MAX_DIFF_CHARS ? '\n[Cut. git status and git diff have the rest.]' : '';
  return [
    openingPrompt(task),
    patch &&
      `This is the work so far, which may be another conversation's:\n${quoted(truncate(patch, MAX_DIFF_CHARS).trimEnd())}${cut}`,
    said && `The last words of the conversation before:\n${quoted(said)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Why to resume it would write all of it to the cache again, if it would. */
export function whyCold({ cached, model }: Job, next: string | undefined, now: number): string | undefined {
  if (!cached) return undefined;
  if (model !== next) return 'Another model does not have its cache';
  return now - cached.at > cached.lifetimeMs ? 'Its cache has expired' : undefined;
}

/** For a conversation that is cold. Both are priced at the rate of its last model, since only which is larger decides. */
export function priceReturn(cached: NonNullable<Job['cached']>, brief: string, prices: Prices, now: number) {
  const fresh = cached.openingTokens + estimateTokens(brief) + READ_AGAIN_TOKENS;
  const price = (tokens: number) =>
    `${formatNumber(tokens)} tokens, about ${formatUsd(rewriteUsd({ ...cached, tokens }, prices, now))}`;
  const isFresh = fresh < cached.tokens;
  const choice = isFresh ? 'so it begins a new one' : 'so it is resumed';
  return {
    isFresh,
    why: `To resume it writes ${price(cached.tokens)}, and a new conversation ${price(fresh)}, ${choice}.`,
  };
}
