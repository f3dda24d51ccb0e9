import { LRUCache } from 'lru-cache';
import { basename } from 'node:path';
import { overlaps, type LineRange } from '../../base/ranges';
import { HeldFile, rangeOf, type Excerpt, type HeldLine } from './heldFile';
import { spliceOwnEdit, type OwnEdit } from './ownEdits';
import { shorten, type Shortened } from './shorten';

export interface Read {
  path: string;
  offset?: number;
  limit?: number;
  excerpt: Excerpt;
}

export type ReadPlan =
  | ({ kind: 'shortened' } & Shortened)
  /** `wentBack`: the agent asked for what we had left out, so this call is one that we caused. */
  | { kind: 'full'; wentBack: boolean };

interface FileMemory {
  held: HeldFile;
  /** Which file the path led to. */
  identity: string;
  /** What the previous read left out. */
  leftOut: LineRange[];
  /** The content behind each shortened read, by its arguments. */
  shortened: Map<string, string>;
}

/** An agent that asks for this few lines wants them in front of it. */
const MAX_LINES_SENT_WHOLE = 40;
const MAX_HELD_LINES = 500_000;
const MAX_SHORTENED_READS_KEPT = 8;

/**
 * What one conversation holds of each file, and so what a read need not send again. A file with several names is held
 * under the one that was used last, and only a read by that name is shortened: the agent need not know them for one.
 */
export class Conversation {
  private readonly files = new LRUCache<string, FileMemory>({
    maxSize: MAX_HELD_LINES,
    sizeCalculation: ({ held }) => held.lines.length + 50,
  });

  /** The name under which each file was last held, by its identity. */
  private readonly lastNames = new Map<string, string>();

  private readonly answers = new LRUCache<string, { value: unknown; at: number }>({ max: 200 });

  constructor(
    private readonly now: () => number,
    private readonly holdMs: () => number,
    /** Gives the same for all names of one file. */
    readonly identify: (path: string) => string = (path) => path,
  ) {}

  planRead(read: Read, bareOnly = false): ReadPlan {
    const memory = this.recall(read.path);
    if (!memory) return { kind: 'full', wentBack: false };
    if (memory.shortened.get(argumentsOf(read)) === read.excerpt.lines.join('\n')) {
      // The client may have dropped history without telling us, and not only of this file.
      this.forgetAll();
      return { kind: 'full', wentBack: true };
    }
    if (read.limit !== undefined || (read.offset ?? 0) > 1) {
      const wentBack = memory.leftOut.some((range) => overlaps(range, rangeOf(read.excerpt)));
      if (wentBack || read.excerpt.lines.length <= MAX_LINES_SENT_WHOLE) return { kind: 'full', wentBack };
    }
    const shortened = shorten(memory.held, read.excerpt, bareOnly);
    return shortened ? { kind: 'shortened', ...shortened } : { kind: 'full', wentBack: false };
  }

  /** Call once the result is known to have reached the conversation. */
  received(read: Read, shortened?: Shortened): void {
    const memory = this.take(read.path);
    memory.held.receive(read.excerpt, this.now(), shortened?.runs);
    memory.leftOut = shortened?.runs ?? [];
    memory.shortened.delete(argumentsOf(read));
    if (shortened) memory.shortened.set(argumentsOf(read), read.excerpt.lines.join('\n'));
    for (const key of [...memory.shortened.keys()].slice(0, -MAX_SHORTENED_READS_KEPT)) memory.shortened.delete(key);
    this.files.set(read.path, memory);
  }

  /** The conversation has the whole of `text`, having written it or been sent it. */
  holdWhole(path: string, text: string, at = this.now()): void {
    const lines = text.split('\n');
    this.forget(path);
    const memory = this.take(path);
    memory.held.receive({ start: 1, lines, totalLines: lines.length }, at);
    this.files.set(path, memory);
  }

  /** The conversation was sent a diff up to `text`. Most of it is as old as what it held, so all of it counts as that. */
  holdPatched(path: string, text: string): void {
    const oldest = this.wholeFile(path)?.reduce((time, { at }) => Math.min(time, at), Infinity) ?? -Infinity;
    this.holdWhole(path, text, oldest);
  }

  edited(path: string, edit: OwnEdit): void {
    const memory = this.recall(path);
    this.forget(path);
    if (memory && spliceOwnEdit(memory.held, edit, this.now())) this.files.set(path, memory);
  }

  /** Whether any of the file is held under this name. */
  has(path: string): boolean {
    return this.files.has(path);
  }

  paths(): string[] {
    return [...this.files.keys()];
  }

  /** The held files whose name, or the name that it links to, `isNamed` picks. */
  pathsNamed(isNamed: (name: string) => boolean): string[] {
    return [...this.files.entries()].flatMap(([path, { identity }]) =>
      isNamed(basename(path)) || (identity !== path && isNamed(basename(identity))) ? [path] : [],
    );
  }

  /** Null where a line is not held. */
  linesOf(path: string): (string | null)[] {
    const held = this.recall(path)?.held;
    return Array.from(
      { length: Math.max(held?.totalLines ?? 0, held?.lines.length ?? 0) },
      (_, index) => held?.lines[index]?.text ?? null,
    );
  }

  wholeFile(path: string): HeldLine[] | undefined {
    return this.recall(path)?.held.whole();
  }

  /** For text that reached the conversation some other way: "as you last saw them" must not mean an older text. */
  forgetUnlessCurrent(path: string, text: string): void {
    if (this.files.size === 0) return;
    for (const name of this.namesOf(path).filter((held) => this.files.has(held))) {
      const lines = text.split(/\r?\n/);
      if (this.files.get(name)?.held.isContradictedBy({ start: 1, lines, totalLines: lines.length }))
        this.files.delete(name);
    }
  }

  /** What lay behind the last answer under `key`, such as a status or a search. It is forgotten when held lines are. */
  recallAnswer(key: string): unknown {
    const answer = this.answers.get(key);
    return answer && this.now() - answer.at < this.holdMs() ? answer.value : undefined;
  }

  /** A short answer builds on the last whole one, and so is no younger than that. */
  holdAnswer(key: string, value: unknown, at: number | undefined = this.now()): void {
    this.answers.set(key, { value, at });
  }

  /** Forgets an answer, and gives its time. */
  dropAnswer(key: string): number | undefined {
    const at = this.answers.get(key)?.at;
    this.answers.delete(key);
    return at;
  }

  forget(path: string): void {
    for (const name of this.namesOf(path)) this.files.delete(name);
  }

  forgetAll(): void {
    this.files.clear();
    this.lastNames.clear();
    this.answers.clear();
  }

  /** `path`, and any other name under which that file is held. */
  private namesOf(path: string): string[] {
    const other = this.lastNames.get(this.identify(path));
    return other === undefined || other === path ? [path] : [path, other];
  }

  /** What is held under this name, now the only one for its file. The caller puts it back. */
  private take(path: string): FileMemory {
    const memory = this.files.get(path) ?? { held: new HeldFile(), leftOut: [], shortened: new Map() };
    this.forget(path);
    const identity = this.identify(path);
    this.lastNames.set(identity, path);
    return { ...memory, identity };
  }

  private recall(path: string): FileMemory | undefined {
    const memory = this.files.get(path);
    memory?.held.forgetOlderThan(this.now() - this.holdMs());
    return memory;
  }
}

const argumentsOf = ({ offset, limit }: Read): string => `${Math.max(offset ?? 1, 1)}+${limit ?? ''}`;
