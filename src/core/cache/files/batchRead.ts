import { asRefusal } from '../../base/errors';
import type { Reply } from '../../base/reply';
import { count, formatNumber } from '../../base/text';
import { estimateTokens, estimateTokensOfBytes } from '../../usage/tokens';
import type { ResolvedPath } from '../../workspace/access';
import { expandPaths } from '../../workspace/glob';
import type { FileContext } from '../context';
import { prepareRead } from './readReply';

export interface BatchRequest {
  paths: string[];
  priority: string[];
  knownHashes: Record<string, string>;
  maxTokens: number;
}

interface Batch {
  sent: { section: string; data: object }[];
  unchanged: string[];
  skipped: { path: string; reason: string; est_tokens?: number }[];
}

const MAX_BATCH_FILES = 50;
const MAX_SKIPPED_NAMED = 50;

/** Reads the `priority` files and then the smallest, passing over any that does not fit what is left of the budget. */
export async function batchRead(context: FileContext, request: BatchRequest): Promise<Reply> {
  const { access, ripgrep, settings } = context;
  const { files, failures, complete } = await expandPaths(access, request.paths, ripgrep);
  const first = (await expandPaths(access, request.priority, ripgrep)).files.map(({ realPath }) => realPath);
  const rank = ({ realPath }: ResolvedPath) => (first.includes(realPath) ? first.indexOf(realPath) : first.length);
  const queue = files.map((target) => ({ target, size: Number(access.stat(target.realPath)?.size ?? 0) }));
  queue.sort((a, b) => rank(a.target) - rank(b.target) || a.size - b.size);
  const hashes = new Map(
    Object.entries(request.knownHashes).map(([path, hash]) => [access.nameOf(access.absolute(path)), hash]),
  );

  const skipped = failures.map(({ path, refusal }) => ({ path, reason: refusal.message }));
  const batch: Batch = { sent: [], unchanged: [], skipped };
  const left = { tokens: request.maxTokens, chars: context.maxChars };

  async function add(target: ResolvedPath, size: number): Promise<void> {
    const path = target.name;
    const skip = (reason: string, est_tokens = estimateTokensOfBytes(size)) =>
      void batch.skipped.push({ path, reason, est_tokens });
    if (batch.sent.length + batch.unchanged.length >= MAX_BATCH_FILES)
      return skip(`past the limit of ${MAX_BATCH_FILES} files`);
    const read = await prepareRead(context, target, {
      known_hash: hashes.get(path),
      maxChars: settings.maxContentSize,
    });
    const { kind } = read.result;
    if (kind === 'binary') return skip('binary');
    if (kind === 'unchanged') {
      read.count();
      batch.unchanged.push(path);
      return;
    }
    const section = `=== ${path} ${read.reply.text}`;
    const tokens = estimateTokens(section);
    if (tokens > left.tokens || section.length > left.chars)
      return skip(`about ${formatNumber(tokens)} tokens, over the budget`, tokens);
    read.count();
    left.tokens -= tokens;
    left.chars -= section.length;
    const status = kind === 'full' || kind === 'diff' ? kind : 'truncated';
    batch.sent.push({ section, data: { ...read.reply.data, status } });
  }

  for (const { target, size } of queue) {
    await add(target, size).catch((error: unknown) =>
      batch.skipped.push({ path: target.name, reason: asRefusal(error).message }),
    );
  }
  return renderBatch(batch, files.length, complete);
}

function renderBatch({ sent, unchanged, skipped }: Batch, filesFound: number, isListingComplete: boolean): Reply {
  const named = skipped.slice(0, MAX_SKIPPED_NAMED);
  const cut = isListingComplete ? '' : '; the listing was cut short';
  const text = [
    `${count(sent.length, 'file')} sent, ${unchanged.length} unchanged, ${skipped.length} skipped${cut}`,
    // Where nothing else was asked for, it is plain which these are.
    ...(unchanged.length > 0 && unchanged.length < filesFound ? [`Unchanged: ${unchanged.join(', ')}`] : []),
    ...named.map(({ path, reason }) => `Skipped ${reason.startsWith(path) ? '' : `${path}: `}${reason}`),
    ...sent.map(({ section }) => section),
  ];
  const summary = {
    files_read: sent.length,
    files_skipped: skipped.length,
    unchanged_count: unchanged.length,
    unchanged,
  };
  return { text: text.join('\n'), data: { summary, files: sent.map(({ data }) => data), skipped: named } };
}
