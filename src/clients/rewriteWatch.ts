import { readLines } from '../core/base/readLines';
import { statOf } from '../core/base/stamp';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../core/usage/historyStore';
import type { Happening } from './events';

/** Messages were replaced by a summary, or only cut, masked or taken back. */
export type Rewrite = 'compacted' | 'trimmed';

/** Notices in a transcript that a client has changed what the conversation holds. */
export class RewriteWatch {
  private path = '';
  private offset = 0;
  private readonly found = new Set<Rewrite>();

  constructor(private readonly rewriteIn: (line: Buffer) => Rewrite | undefined) {}

  /** What a transcript held before is of no account, since we remember nothing of that time. */
  watch(path: string): void {
    if (path === this.path) return;
    this.path = path;
    this.offset = Number(statOf(path)?.size ?? 0);
  }

  /** Also true if the transcript cannot be read. */
  isPending(): boolean {
    try {
      for (const { bytes, end } of readLines(this.path, this.offset, MAX_TRANSCRIPT_LINE_BYTES)) {
        const rewrite = this.rewriteIn(bytes);
        if (rewrite) this.found.add(rewrite);
        this.offset = end ?? this.offset;
      }
    } catch {
      this.found.add('trimmed');
    }
    return this.found.size > 0;
  }

  /** The events for what is new. */
  take(): Happening[] {
    if (!this.isPending()) return [];
    const wasCompacted = this.found.has('compacted');
    this.found.clear();
    return [wasCompacted ? { type: 'restarted', isCleared: false } : { type: 'compacting' }];
  }
}
