import * as z from 'zod';
import { orStringified } from '../../core/base/operation';
import { count } from '../../core/base/text';
import { batchRead } from '../../core/cache/files/batchRead';
import { MAX_WARMED_FILES, renderWarm, warm } from '../../core/cache/files/warm';
import { findHome } from '../../core/cache/search/homeFolder';
import { expandPaths } from '../../core/workspace/glob';
import { inBackground } from '../log';
import { cacheTool, fileTool } from './families';

/** A string is split later, once it is known not to be one name with a comma in it. */
const pathList = orStringified(z.array(z.string()).max(MAX_WARMED_FILES), (text) => (text ? [text] : []));

export const batchTools = [
  fileTool({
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
    run: (context, { paths, known_hashes = {}, max_total_tokens, priority = [] }) =>
      batchRead(context, { paths, priority, knownHashes: known_hashes, maxTokens: max_total_tokens }),
  }),

  fileTool({
    name: 'warm',
    group: 'files',
    description: 'Cache and index files, folders or globs without sending them.',
    details: 'It reports progress, and stops after `toolTimeoutSeconds`.',
    input: z.object({ paths: pathList, max_files: z.int().min(1).max(MAX_WARMED_FILES).default(200) }),
    effect: 'changesCache',
    async run({ access, ripgrep, hub, signal, progress }, { paths, max_files }) {
      const deadline = performance.now() + ripgrep.timeoutMs;
      const data = await warm(await expandPaths(access, paths, ripgrep), {
        maxFiles: max_files,
        hub,
        onProgress: progress,
        isStopped: () => signal.aborted || performance.now() > deadline,
      });
      inBackground(hub.call('searchFiles', { root: access.base, home: findHome() }));
      return { text: renderWarm(data), data };
    },
  }),

  cacheTool({
    name: 'clear',
    group: 'files',
    description: "Empty this project's cache. No file is touched.",
    input: z.object({}),
    effect: 'changesCache',
    async run({ hub, access, reporter, conversations }) {
      await reporter.flush();
      const cleared = await hub.call('clearCache', { folders: access.roots });
      for (const conversation of conversations.all()) conversation.forgetAll();
      return { text: `Cleared ${count(cleared.count, 'file')}.`, data: { status: 'cleared', ...cleared } };
    },
  }),
];
