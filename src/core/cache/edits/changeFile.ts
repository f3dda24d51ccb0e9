import * as z from 'zod';
import { describeError, ignoreFailure, Refusal } from '../../base/errors';
import type { Reply } from '../../base/reply';
import type { ResolvedPath } from '../../workspace/access';
import { findWorktree } from '../../workspace/worktree';
import type { FileContext } from '../context';
import { shortHash } from '../files/digest';
import { readFile } from '../files/read';
import type { Change, ChangeOutcome } from './changeOperations';
import { format } from './formatters';

/** What `write`, `edit` and `batch_edit` all take. */
export const changeOptions = z.object({
  known_hash: z.string().optional(),
  dry_run: z.boolean().default(false),
  auto_format: z.boolean().default(false),
  show_diff: z.boolean().default(false),
});

type Options = z.output<typeof changeOptions> & { path: string };

/** Has the hub make a change, and completes the reply that `describe` begins. */
export async function changeFile(
  context: FileContext,
  options: Options,
  change: Change,
  describe: (outcome: ChangeOutcome) => Reply,
): Promise<Reply> {
  const { dry_run: dryRun, known_hash: knownHash } = options;
  const target = context.access.locate(options.path, 'change');
  // Undefined for a file that is large, or that the change itself is about to create or refuse.
  const textBefore = ignoreFailure(() => context.reader.current(target, 2 ** 19).text);
  const showDiff = options.show_diff || dryRun || context.settings.outputMode !== 'compact';
  const outcome = await send(context, target, { change, knownHash, dryRun, showDiff }).catch(async (error: unknown) => {
    throw error instanceof Refusal && error.code === 'stale_hash'
      ? await withDiffSince(context, target, knownHash, error)
      : error;
  });
  const head = describe(outcome);

  const isDone = outcome.changed && !dryRun;
  if (isDone) {
    noteChange(context, target, textBefore);
    context.reporter.count({ [change.kind === 'write' ? 'files.written' : 'files.edited']: 1 });
  }
  const formatting = isDone && options.auto_format ? await formatFile(context, target) : undefined;
  const content_hash = outcome.earnsHash && !formatting?.formatted ? outcome.hash : undefined;
  const { diff, diffState } = outcome;
  const text = [
    `${head.text}${content_hash ? ` content_hash ${content_hash}` : ''}`,
    formatting?.note,
    diffState === 'suppressed' ? '[The diff is too long to show.]' : diff,
  ];
  const data = {
    path: target.name,
    ...head.data,
    content_hash,
    diff_state: diffState,
    diff,
    dry_run: dryRun || undefined,
    ...formatting,
  };
  return { ...head, text: text.filter(Boolean).join('\n'), data };
}

export function noteChange({ touch, origin }: FileContext, target: ResolvedPath, textBefore?: string): void {
  touch(target, 'change', { textBefore });
  // Were the file put back as it was, "as you last saw them" would hide that this change is gone.
  for (const conversation of origin.candidates) conversation.forget(target.path);
}

export const targetOf = (target: ResolvedPath) => ({
  path: target.realPath,
  name: target.name,
  root: findWorktree(target.root),
});

function send(
  context: FileContext,
  target: ResolvedPath,
  request: { change: Change; knownHash?: string; dryRun: boolean; showDiff: boolean },
) {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- there is no other way to learn it, and no thread to race with
  return context.hub.call('changeFile', { ...targetOf(target), ...request, umask: process.umask() });
}

async function withDiffSince(
  context: FileContext,
  target: ResolvedPath,
  known_hash: string | undefined,
  refusal: Refusal,
): Promise<Refusal> {
  const request = { known_hash, maxChars: Math.min(20_000, context.maxChars) };
  const readNow = async () => readFile(context.sources, target, context.reader.current(target), request);
  const now = await readNow().catch(() => undefined);
  if (!now || !('content' in now) || !('contentHash' in now.proof)) {
    return new Refusal(refusal.code, refusal.message, 'Read it again, or leave out known_hash.');
  }
  const lead = now.kind === 'diff' ? 'What changed' : 'Its whole text now';
  return new Refusal(refusal.code, refusal.message, `${lead} (content_hash ${now.proof.contentHash}):\n${now.content}`);
}

/** Never throws: the change stands whatever the formatter does. */
async function formatFile(context: FileContext, target: ResolvedPath): Promise<{ formatted: boolean; note: string }> {
  const stands = (problem: string) => ({ formatted: false, note: `The change stands unformatted: ${problem}` });
  try {
    const { text = '', digest } = context.reader.current(target);
    const options = {
      env: context.env,
      worktree: findWorktree(target.root),
      signal: context.signal,
      timeoutMs: context.settings.formatTimeoutSeconds * 1000,
    };
    const result = await format(target.realPath, text, options);
    if ('problem' in result) return stands(result.problem);
    const change = { kind: 'write', content: result.text, append: false, createParents: false } as const;
    const { changed } = await send(context, target, {
      change,
      knownHash: shortHash(digest),
      dryRun: false,
      showDiff: false,
    });
    return {
      formatted: true,
      note: changed ? `${result.program} then reformatted it.` : `${result.program} left it as it is.`,
    };
  } catch (error) {
    return stands(describeError(error));
  }
}
