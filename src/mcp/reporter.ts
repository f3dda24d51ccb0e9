import { throttled } from '../core/base/emitter';
import { describeError } from '../core/base/errors';
import type { ReadReporter } from '../core/cache/context';
import { addTally, localDay, netTokens, type Tally } from '../core/usage/tally';
import type { FileAccess, ResolvedPath } from '../core/workspace/access';
import { findWorktree } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import type { InputOf } from '../hub/protocol';
import { log } from './log';

const REPORT_DELAY_MS = 100;
const MAX_UNREPORTED_FILES = 10_000;

type FileReads = InputOf<'noteReads'>[number];

/** A cache belongs to a worktree, of which a root may be only a part. */
const withWorktreeRoot = (reads: FileReads): FileReads => ({ ...reads, root: findWorktree(reads.root) });

/** Tells the hub what this agent has read and saved, in batches and off the path of any reply. */
export class Reporter implements ReadReporter {
  private readonly session: Tally = {};
  private unsent: Tally = {};
  private unsentByFile: Tally = {};
  private uncounted: { measure: () => Tally; path?: string }[] = [];
  private reads = new Map<string, FileReads>();
  /** By the folder of the conversation that made them. */
  private clientReads = new Map<string | undefined, { path: string; hit: boolean }[]>();
  private sending = Promise.resolve();
  private readonly soon = throttled(() => void this.flush(), REPORT_DELAY_MS);

  constructor(
    private readonly hub: HubClient,
    private readonly accessAt: (folder: string | undefined) => Promise<FileAccess>,
  ) {}

  count(tally: Tally | (() => Tally), path?: string): void {
    this.uncounted.push({ measure: typeof tally === 'function' ? tally : () => tally, path });
    this.soon.request();
  }

  noteRead(target: ResolvedPath, hit: boolean): void {
    const path = target.realPath;
    const { reads = 0, hits = 0 } = this.reads.get(path) ?? {};
    if (reads === 0 && this.reads.size >= MAX_UNREPORTED_FILES) return;
    this.reads.set(path, { root: target.root, path, reads: reads + 1, hits: hits + Number(hit) });
    this.soon.request();
  }

  /** A read by the client's own tool. Whether its file may be cached is judged when it is reported, once for a batch. */
  noteClientRead(folder: string | undefined, path: string, hit: boolean): void {
    const reads = this.clientReads.get(folder) ?? [];
    if (reads.length < MAX_UNREPORTED_FILES) reads.push({ path, hit });
    this.clientReads.set(folder, reads);
    this.soon.request();
  }

  sessionTally(): Tally {
    for (const { measure, path } of this.uncounted.splice(0)) {
      const tally = measure();
      const net = path ? netTokens(tally) : 0;
      if (path && net !== 0) this.unsentByFile[path] = (this.unsentByFile[path] ?? 0) + net;
      addTally(this.session, tally);
      addTally(this.unsent, tally);
    }
    return this.session;
  }

  /** Never fails: figures that the hub did not take are dropped, since they may have been counted all the same. */
  flush(): Promise<void> {
    this.sessionTally();
    return (this.sending = this.sending.then(() => this.send()));
  }

  flushReads(): Promise<void> {
    return this.reads.size + this.clientReads.size > 0 ? this.flush() : this.sending;
  }

  private async locateClientReads(): Promise<void> {
    const byFolder = this.clientReads;
    this.clientReads = new Map();
    for (const [folder, reads] of byFolder) {
      const access = await this.accessAt(folder);
      for (const { path, hit } of reads) {
        try {
          this.noteRead(access.locate(path), hit);
        } catch {
          // Secrets and files outside the roots are not cached.
        }
      }
    }
  }

  private async send(): Promise<void> {
    await this.locateClientReads().catch((error: unknown) => log(describeError(error)));
    const tally = this.unsent;
    const files = this.unsentByFile;
    const reads = [...this.reads.values()].map(withWorktreeRoot);
    this.unsentByFile = {};
    this.unsent = {};
    this.reads = new Map();
    try {
      await Promise.all([
        Object.keys(tally).length > 0 && this.hub.call('addSavings', { day: localDay(new Date()), tally, files }),
        reads.length > 0 && this.hub.call('noteReads', reads),
      ]);
    } catch (error) {
      log(describeError(error));
    }
  }
}
