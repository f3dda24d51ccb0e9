import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { asRefusal, Refusal } from '../../base/errors';
import { isInside, slashPath } from '../../base/paths';
import { currentStamp } from '../../base/stamp';
import { withTimeout } from '../../base/timeout';
import type { Settings } from '../../settings/schema';
import { readBytes } from '../../workspace/disk';
import { decode } from '../../workspace/encoding';
import type { ClientFootprint } from '../../workspace/footprint';
import { matcherOfGlobs } from '../../workspace/glob';
import { listFiles, type RipgrepOptions } from '../../workspace/ripgrep';
import { assertNoKeyIn, isSecretPath } from '../../workspace/secrets';
import { hiddenInHomeGlobs, isHiddenInHome } from './homeFolder';
import { KnownFolders } from './knownFolders';
import { analyseFile, type FileTerms } from './relevance';
import { SegmentedIndex } from './segmentedIndex';
import { countTerms } from './tokenizer';

export interface Query {
  text: string;
  folder: string;
  limit: number;
  /** The files that git tracks though it has a rule to ignore them. */
  tracked: string[];
  /** Globs to leave out, and the folders that they start at. */
  exclude?: { globs: string[]; from: string[] };
}

export interface Ranking {
  hits: { path: string; score: number }[];
  weights: Record<string, number>;
  searched: number;
  total: number;
  stillIndexing: boolean;
  /** Why the files could not all be listed, so that `total` may be too low. */
  trouble?: string;
  /** The folder is ignored, or the index has no room for all of it. */
  lacksFolder: boolean;
}

interface FileState {
  stamp: string | undefined;
  size: number;
  /** `skipped` is for what nobody would search: binaries and secrets. `leftOut` is past a limit or unreadable. */
  status: 'indexed' | 'skipped' | 'leftOut';
}

const MAX_FILES = 20_000;
const MAX_BYTES = 64 * 2 ** 20;
const MAX_FILE_BYTES = 2 ** 20;
const SEGMENT = { files: 250, bytes: 2 ** 20 };
/** A query waits this long for indexing to finish, and then answers from what there is. */
const MAX_WAIT_MS = 2000;
const RELIST_MS = 30_000;
const LISTING_TIMEOUT_MS = 10_000;

/** The search index of one folder. Before each answer it checks every file itself. */
export class ProjectIndex {
  private readonly index = new SegmentedIndex();
  private readonly files = new Map<string, FileState>();
  private readonly folders: KnownFolders;
  private listedAt = -Infinity;
  private listed: { paths: string[]; trouble?: string } = { paths: [] };
  private cached: string[] = [];
  private tracked: string[] = [];
  private pending = new Set<string>();
  private indexing: Promise<void> | undefined;
  private listing: Promise<void> | undefined;
  private bytes = 0;

  constructor(
    private readonly root: string,
    private readonly home: string,
    private readonly settings: Settings,
    private readonly ripgrep: Pick<RipgrepOptions, 'runtimeFolder'> & { footprint: ClientFootprint },
  ) {
    this.folders = new KnownFolders(root);
  }

  /** Cached files are indexed first, and also where an ignore file names them. */
  setCached(paths: string[]): void {
    this.cached = paths.filter((path) => !isHiddenInHome(path, this.root, this.home));
    for (const path of this.cached) if (!this.files.has(path)) this.pending.add(path);
  }

  async search({ text, folder, limit, exclude, tracked }: Query): Promise<Ranking> {
    if (tracked.join() !== this.tracked.join()) {
      await this.listing;
      [this.tracked, this.listedAt] = [tracked, -Infinity];
    }
    await this.catchUp();
    if (this.indexing) await withTimeout(MAX_WAIT_MS, this.indexing);
    const isExcluded = matcherOfGlobs(exclude?.globs ?? [], exclude?.from ?? []);
    const answer = this.index.search([...countTerms(text).keys()]);
    const inScope = (path: string) => (folder === this.root || isInside(path, folder)) && !isExcluded(path);
    let searched = 0;
    let total = [...this.pending].filter((path) => !this.files.has(path) && inScope(path)).length;
    for (const [path, { status }] of this.files) {
      if (status === 'skipped' || !inScope(path)) continue;
      total++;
      if (status === 'indexed') searched++;
    }
    const isOverfull = this.files.size + this.pending.size > MAX_FILES || this.bytes >= MAX_BYTES;
    const hits = answer.hits.filter(({ path }) => inScope(path)).slice(0, limit);
    return {
      hits,
      weights: answer.weights,
      searched,
      total,
      stillIndexing: searched < total && this.pending.size > 0,
      trouble: this.listed.trouble,
      lacksFolder:
        (isOverfull && searched < total) ||
        !this.listed.paths.some((path) => isInside(path, folder) && !tracked.includes(path)),
    };
  }

  /** Drops whatever has changed, and starts indexing what is missing. */
  async catchUp(): Promise<void> {
    const changed = this.changedFiles();
    for (const path of changed) this.drop(path);
    this.pending = new Set([...changed, ...this.pending]);
    // A file in a folder past that limit, or a change to git's own excludes, shows in nothing that we check.
    const isOld = performance.now() - this.listedAt > RELIST_MS;
    if (isOld || changed.some((path) => /\.(git|rg)?ignore$/.test(path)) || this.folders.hasNewNames())
      await this.relist();
    if (this.pending.size > 0) this.indexing ??= this.indexPending().finally(() => (this.indexing = undefined));
  }

  private changedFiles(): string[] {
    const changed: string[] = [];
    for (const [path, { stamp }] of this.files)
      if (stamp === undefined || stamp !== currentStamp(path)) changed.push(path);
    return changed;
  }

  private relist(): Promise<void> {
    const list = async () => {
      const startedAt = Date.now();
      const options = { ...this.ripgrep, env: {}, tracked: this.tracked, timeoutMs: LISTING_TIMEOUT_MS };
      const skipped = hiddenInHomeGlobs(this.root, this.home).map((glob) => `--glob=!${glob}`);
      const listing = await listFiles([this.root], options, ['--no-ignore-global', ...skipped]);
      const paths = listing.paths.filter((path) => !isHiddenInHome(path, this.root, this.home));
      this.listed = { ...listing, paths };
      this.listedAt = performance.now();
      this.folders.noteListing(paths, startedAt);
      const wanted = new Set([...this.cached, ...paths]);
      for (const path of this.files.keys()) if (!wanted.has(path)) this.drop(path);
      this.pending = new Set([...wanted].filter((path) => !this.files.has(path)));
    };
    return (this.listing ??= list().finally(() => (this.listing = undefined)));
  }

  private async indexPending(): Promise<void> {
    while (this.pending.size > 0) {
      const batch = [];
      let bytes = 0;
      for (const path of new Set([...this.pending].slice(0, SEGMENT.files).concat(this.index.pathsToRepack()))) {
        this.pending.delete(path);
        const file = this.read(path);
        if (!file) continue;
        batch.push({ path, ...file });
        bytes += this.files.get(path)?.size ?? 0;
        if (bytes > SEGMENT.bytes) break;
      }
      this.index.add(batch);
      await yieldToEventLoop();
    }
  }

  /** Notes the state of a file, and gives its terms if it is to be indexed. */
  private read(path: string): FileTerms | undefined {
    this.drop(path);
    const state: FileState = { stamp: currentStamp(path), size: 0, status: 'skipped' };
    if (state.stamp === 'missing') return undefined;
    this.files.set(path, state);
    if (isSecretPath(path, this.settings, this.ripgrep.footprint)) return undefined;
    try {
      if (this.index.size >= MAX_FILES || this.bytes >= MAX_BYTES) throw new Refusal('too_large', 'The index is full.');
      const { bytes } = readBytes(path, path, MAX_FILE_BYTES);
      assertNoKeyIn(bytes, path, this.settings);
      const text = decode(bytes, this.settings.encoding, path)?.text;
      if (text === undefined) return undefined;
      Object.assign(state, { status: 'indexed', size: bytes.length });
      this.bytes += bytes.length;
      return analyseFile(slashPath(this.root, path), text);
    } catch (error) {
      if (!['secret', 'not_a_file'].includes(asRefusal(error).code)) state.status = 'leftOut';
      return undefined;
    }
  }

  private drop(path: string): void {
    this.bytes -= this.files.get(path)?.size ?? 0;
    this.files.delete(path);
    this.index.remove(path);
  }
}
