import { throttled } from '../core/base/emitter';
import { describeError } from '../core/base/errors';
import type { ReadReporter } from '../core/cache/context';
import { addTally, localDay, netTokens, type Tally } from '../core/usage/tally';
import type { ResolvedPath } from '../core/workspace/access';
import { findWorktree } from '../core/workspace/worktree';
import type { HubClient } from '../hub/client';
import type { InputOf } from '../hub/protocol';
import { log } from './log';

const REPORT_DELAY_MS = 100;
const MAX_UNREPORTED_FILES = 10_000;

/** Tells the hub what this agent has read and saved, in batches and off the path of any reply. */
export class Reporter implements ReadReporter {
  private readonly session: Tally = {};
  private unsent: Tally = {};
  private unsentByFile: Tally = {};
  private uncounted: { measure: () => Tally; path?: string }[] = [];
  private reads = new Map<string, InputOf<'noteReads'>[number]>();
  private sending = Promise.resolve();
  private readonly soon = throttled(() => void this.flush(), REPORT_DELAY_MS);

  constructor(private readonly hub: HubClient) {}

  count(tally: Tally | (() => Tally), path?: string): void {
    this.uncounted.push({ measure: typeof tally === 'function' ? tally : () => tally, path });
    this.soon.request();
  }

  noteRead(target: ResolvedPath, hit: boolean): void {
    const path = target.realPath;
    const { reads = 0, hits = 0 } = this.reads.get(path) ?? {};
    if (reads === 0 && this.reads.size >= MAX_UNREPORTED_FILES) return;
    this.reads.set(path, { root: findWorktree(target.root), path, reads: reads + 1, hits: hits + Number(hit) });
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
    return this.reads.size > 0 ? this.flush() : this.sending;
  }

  private async send(): Promise<void> {
    const [tally, files, reads] = [this.unsent, this.unsentByFile, [...this.reads.values()]];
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
