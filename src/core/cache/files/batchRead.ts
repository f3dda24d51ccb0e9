import * as z from 'zod';
import { asRefusal } from '../../base/errors';
import { orStringified, splitCommaList } from '../../base/operation';
import { count, formatNumber } from '../../base/text';
import { MAX_WARMED_FILES, renderWarm, warm } from './warm';
import { estimateTokens, estimateTokensOfBytes } from '../../usage/tokens';
import type { FileAccess, ResolvedPath } from '../../workspace/access';
import { expandPaths } from '../../workspace/glob';
import { inBackground } from '../../../mcp/log';
import { contentBudget, defineTool, type ToolCall } from '../../../mcp/tool';
import { prepareRead } from './readReply';

const MAX_BATCH_FILES = 50;
const MAX_SKIPPED_NAMED = 50;

/** A string is split later, once it is known not to be one name with a comma in it. */
const pathList = orStringified(z.array(z.string()).max(MAX_WARMED_FILES), (text) => (text ? [text] : []));

const splitNames = (access: FileAccess, entries: string[]) =>
  entries.length === 1 && !access.stat(entries[0] ?? '') ? entries.flatMap(splitCommaList) : entries;

async function expand(call: ToolCall, entries: string[]) {
  const { access } = await call.files();
  return expandPaths(access, splitNames(access, entries), call.ripgrepOptions(call.signal));
}

const batchRead = defineTool({
  name: 'batch_read',
  group: 'files',
  description: 'Read up to 50 files or globs within a token budget. known_hashes maps path to content_hash.',
  details: '`priority` files go first, then the smallest. One that does not fit is skipped, and the rest go on.',
  input: z.object({
    paths: pathList.refine((paths) => paths.length > 0, 'must not be empty'),
    known_hashes: orStringified(z.record(z.string(), z.string()), (text) => (text ? text : {})).optional(),
    max_total_tokens: z.int().min(1).max(200_000).default(50_000),
    priority: pathList.optional(),
  }),
  effect: 'reads',
  long: true,
  async run(call, { paths, known_hashes = {}, max_total_tokens, priority = [] }) {
    const { access } = await call.files();
    const settings = call.settings();
    const { files, failures, complete } = await expand(call, paths);
    const first = (await expand(call, priority)).files.map(({ realPath }) => realPath);
    const hashes = new Map(
      Object.entries(known_hashes).map(([path, hash]) => [access.nameOf(access.absolute(path)), hash]),
    );
    const rank = ({ realPath }: ResolvedPath) => (first.includes(realPath) ? first.indexOf(realPath) : first.length);
    const queue = files.map((target) => ({
      place: target,
      size: Number(access.stat(target.realPath)?.size ?? 0),
    }));
    queue.sort((a, b) => rank(a.place) - rank(b.place) || a.size - b.size);

    const skipped: { path: string; reason: string; est_tokens?: number }[] = failures.map(({ path, refusal }) => ({
      path,
      reason: refusal.message,
    }));
    const [sent, unchanged, sections] = [[] as object[], [] as string[], [] as string[]];
    let [tokensLeft, charsLeft] = [max_total_tokens, contentBudget(settings)];
    for (const { place: target, size } of queue) {
      const path = target.name;
      const skip = (reason: string, est_tokens = estimateTokensOfBytes(size)) =>
        skipped.push({ path, reason, est_tokens });
      if (sent.length + unchanged.length >= MAX_BATCH_FILES) {
        skip(`past the limit of ${MAX_BATCH_FILES} files`);
        continue;
      }
      try {
        const request = {
          known_hash: hashes.get(path),
          line_numbers: false,
          outline: false,
          maxChars: settings.maxContentSize,
        };
        const { result, reply, count: countRead } = await prepareRead(call, target, request);
        const section = `=== ${path} ${reply.text}`;
        const tokens = result.kind === 'unchanged' ? 0 : estimateTokens(section);
        if (result.kind === 'binary') skip('binary');
        else if (tokens > tokensLeft || (tokens > 0 && section.length > charsLeft))
          skip(`about ${formatNumber(tokens)} tokens, over the budget`, tokens);
        else {
          countRead();
          if (result.kind === 'unchanged') unchanged.push(path);
          else {
            tokensLeft -= tokens;
            charsLeft -= section.length;
            sections.push(section);
            sent.push({
              ...reply.data,
              status: result.kind === 'full' || result.kind === 'diff' ? result.kind : 'truncated',
            });
          }
        }
      } catch (error) {
        skipped.push({ path, reason: asRefusal(error).message });
      }
    }

    const summary = {
      files_read: sent.length,
      files_skipped: skipped.length,
      unchanged_count: unchanged.length,
      unchanged,
    };
    const text = [
      `${count(sent.length, 'file')} sent, ${unchanged.length} unchanged, ${skipped.length} skipped${complete ? '' : '; the listing was cut short'}`,
      // Where nothing else was asked for, it is plain which these are.
      ...(unchanged.length > 0 && unchanged.length < files.length ? [`Unchanged: ${unchanged.join(', ')}`] : []),
      ...skipped
        .slice(0, MAX_SKIPPED_NAMED)
        .map(({ path, reason }) => `Skipped ${reason.startsWith(path) ? '' : `${path}: `}${reason}`),
      ...sections,
    ];
    return { text: text.join('\n'), data: { summary, files: sent, skipped: skipped.slice(0, MAX_SKIPPED_NAMED) } };
  },
});

const warmTool = defineTool({
  name: 'warm',
  group: 'files',
  description: 'Cache and index files, folders or globs without sending them.',
  details: 'It reports progress, and stops after `toolTimeoutSeconds`.',
  input: z.object({ paths: pathList, max_files: z.int().min(1).max(MAX_WARMED_FILES).default(200) }),
  effect: 'changesCache',
  async run(call, { paths, max_files }) {
    const { hub, signal } = call;
    const deadline = performance.now() + call.settings().toolTimeoutSeconds * 1000;
    const { base } = (await call.files()).access;
    const data = await warm(await expand(call, paths), {
      maxFiles: max_files,
      hub,
      onProgress: call.progress,
      isStopped: () => signal.aborted || performance.now() > deadline,
    });
    inBackground(hub.call('searchFiles', { root: base }));
    return { text: renderWarm(data), data };
  },
});

const clear = defineTool({
  name: 'clear',
  group: 'files',
  description: "Empty this project's cache. No file is touched.",
  input: z.object({}),
  effect: 'changesCache',
  async run({ hub, files, reporter, conversations }) {
    await reporter.flush();
    const cleared = await hub.call('clearCache', { folders: (await files()).access.roots });
    for (const conversation of conversations.all()) conversation.forgetAll();
    return { text: `Cleared ${count(cleared.count, 'file')}.`, data: { status: 'cleared', ...cleared } };
  },
});

export const batchTools = [batchRead, warmTool, clear];
