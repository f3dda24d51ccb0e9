import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { describeError, ignoreMissing } from '../../base/errors';
import { isFileBusy, retryWhileBusy } from '../../base/platform';
import { makePrivateFolder, replaceFile, temporaryBeside } from '../../base/replaceFile';
import { Journal, readJournal } from '../../storage/journal';

/** The one action that makes a change real, and how to tell afterwards whether it was taken. */
type Act =
  | { kind: 'rename'; temporary: string }
  | { kind: 'inPlace'; path: string }
  | { kind: 'unlink'; path: string; identity: string };

type Entry =
  | { state: 'preparing'; temporary: string }
  | { state: 'acting'; request: string; result: unknown; act: Act }
  | { state: 'abandoned'; request: string };

export interface Replacement {
  path: string;
  bytes: Buffer;
  /** What the new bytes were worked out from. Undefined for a new file. */
  earlier?: { bytes: Buffer; stats: fs.BigIntStats };
  umask: number;
}

/** Thrown where something outside the hub changed the file meanwhile. The change must be worked out again. */
export class ChangedMeanwhile extends Error {}

const RESULTS_KEPT = 2000;
const MAX_LOG_BYTES = 16 * 2 ** 20;

/**
 * Changes the user's files so that a crash leaves none half written, and a resend applies nothing twice.
 * The hub changes one file at a time, so only the log's last entry can be unfinished. The log needs no fsync:
 * what outlives a power cut has no client left to resend it.
 */
export class FileWriter {
  private readonly done = new Map<string, Entry & { state: 'acting' }>();
  private readonly paths;
  private journal: Journal;
  private shortenAtBytes = MAX_LOG_BYTES;

  constructor(
    private readonly folder: string,
    private readonly log: (message: string) => void,
  ) {
    makePrivateFolder(folder);
    this.paths = { log: join(folder, 'changes.log'), before: join(folder, 'before'), after: join(folder, 'after') };
    const entries: Entry[] = [];
    const { validBytes = 0 } =
      ignoreMissing(() => readJournal(this.paths.log, (entry) => entries.push(entry as Entry))) ?? {};
    this.journal = new Journal(this.paths.log, validBytes, false);
    for (const entry of entries) this.remember(entry);
    try {
      this.recover(entries.at(-1));
    } catch (error) {
      log(`An interrupted change could not be tidied up. ${describeError(error)}`);
    }
  }

  /** What an earlier send of this request was answered, if it changed a file. */
  resultOf(request: string): unknown {
    return this.done.get(request)?.result;
  }

  replace(request: string, result: unknown, { path, bytes, earlier, umask }: Replacement): void {
    const assertUnchanged = () => {
      if (identityOf(path) !== (earlier && identify(earlier.stats))) throw new ChangedMeanwhile();
    };
    const writeInPlace = (before: Buffer) => {
      replaceFile(this.paths.before, before, { durable: true });
      replaceFile(this.paths.after, bytes);
      assertUnchanged();
      this.act({ request, result, act: { kind: 'inPlace', path } }, () => {
        overwrite(path, bytes);
        this.dropCopies();
      });
    };
    // A rename would part the file from its other names.
    if (earlier && earlier.stats.nlink > 1n) return writeInPlace(earlier.bytes);
    if (!earlier) withUmask(umask, () => fs.mkdirSync(dirname(path), { recursive: true }));
    const temporary = temporaryBeside(path);
    this.append({ state: 'preparing', temporary });
    const rename = (action: () => void) =>
      this.act({ request, result, act: { kind: 'rename', temporary } }, () =>
        retryWhileBusy(() => {
          assertUnchanged();
          action();
        }),
      );
    try {
      replaceFile(path, bytes, { mode: 0o666 & ~umask, temporary, rename });
    } catch (error) {
      if (!earlier || !isFileBusy(error)) throw error;
      // A reader that stays, such as a dev server, bars a rename but mostly not a write.
      writeInPlace(earlier.bytes);
    }
  }

  remove(request: string, result: unknown, path: string): void {
    this.act({ request, result, act: { kind: 'unlink', path, identity: identityOf(path) ?? '' } }, () =>
      retryWhileBusy(() => fs.unlinkSync(path)),
    );
  }

  private act(intent: { request: string; result: unknown; act: Act }, action: () => void): void {
    const entry = { state: 'acting' as const, ...intent };
    this.append(entry);
    try {
      action();
    } catch (error) {
      this.recover(entry);
      throw error;
    }
    if (this.journal.bytes > this.shortenAtBytes) this.shortenLog();
  }

  /** Undoes what is left of an entry that may have been cut short. */
  private recover(entry: Entry | undefined): void {
    if (entry?.state === 'preparing') fs.rmSync(entry.temporary, { force: true });
    if (entry?.state !== 'acting') return;
    const { act, request } = entry;
    const isUnfinished = act.kind === 'inPlace' ? this.restore(act.path) : wasNotTaken(act);
    if (isUnfinished) this.append({ state: 'abandoned', request });
    if (act.kind === 'rename') fs.rmSync(act.temporary, { force: true });
    this.dropCopies();
  }

  /** Puts back a file whose overwriting was cut short. True if the change is not in it. */
  private restore(path: string): boolean {
    const [before, after, now] = [this.paths.before, this.paths.after, path].map((file) =>
      ignoreMissing(() => fs.readFileSync(file)),
    );
    if (!before || !after || now?.equals(after)) return false;
    if (now?.equals(before)) return true;
    const isTorn =
      now &&
      now.length >= Math.min(before.length, after.length) &&
      now.every((byte, at) => byte === before[at] || byte === after[at]);
    if (isTorn) overwrite(path, before);
    else {
      const kept = join(this.folder, `recovered-${Date.now()}`);
      retryWhileBusy(() => fs.renameSync(this.paths.before, kept));
      this.log(
        `${path} was being written when the hub stopped, and has been changed since. Its earlier content is in ${kept}.`,
      );
    }
    return Boolean(isTorn);
  }

  private dropCopies(): void {
    for (const copy of [this.paths.before, this.paths.after]) fs.rmSync(copy, { force: true });
  }

  private append(entry: Entry): void {
    this.journal.append(entry);
    this.remember(entry);
  }

  private remember(entry: Entry): void {
    if (entry.state === 'abandoned') this.done.delete(entry.request);
    if (entry.state === 'acting') this.done.set(entry.request, entry);
    const [oldest = ''] = this.done.keys();
    if (this.done.size > RESULTS_KEPT) this.done.delete(oldest);
  }

  /** Never throws: the change that made the log too long has been made, and must be reported as made. */
  private shortenLog(): void {
    const draft = `${this.paths.log}.new`;
    try {
      const shorter = new Journal(draft, 0, false);
      try {
        for (const entry of this.done.values()) shorter.append(entry);
      } finally {
        shorter.close();
      }
      this.replaceLog(draft, shorter.bytes);
    } catch (error) {
      this.log(`The log of changes could not be shortened. ${describeError(error)}`);
    }
    this.shortenAtBytes = this.journal.bytes + MAX_LOG_BYTES;
  }

  /** Windows replaces no file that is open. */
  private replaceLog(draft: string, draftBytes: number): void {
    let { bytes } = this.journal;
    this.journal.close();
    try {
      retryWhileBusy(() => fs.renameSync(draft, this.paths.log));
      bytes = draftBytes;
    } finally {
      this.journal = retryWhileBusy(() => new Journal(this.paths.log, bytes, false));
    }
  }
}

const identify = ({ ino, size, mtimeNs, ctimeNs }: fs.BigIntStats) => `${ino}:${size}:${mtimeNs}:${ctimeNs}`;

function identityOf(path: string): string | undefined {
  const stats = ignoreMissing(() => fs.lstatSync(path, { bigint: true }));
  return stats && identify(stats);
}

const wasNotTaken = (act: Exclude<Act, { kind: 'inPlace' }>): boolean =>
  act.kind === 'rename' ? fs.existsSync(act.temporary) : identityOf(act.path) === act.identity;

function overwrite(path: string, bytes: Buffer): void {
  fs.writeFileSync(path, bytes, { flag: 'r+' });
  fs.truncateSync(path, bytes.length);
}

function withUmask(umask: number, action: () => void): void {
  const own = process.umask(umask);
  try {
    action();
  } finally {
    process.umask(own);
  }
}
