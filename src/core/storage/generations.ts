import * as fs from 'node:fs';
import { join } from 'node:path';
import { ignoreMissing } from '../base/errors';
import { listFolder } from '../base/paths';
import { isLeftOverTemporary, makePrivateFolder, replaceFile } from '../base/replaceFile';
import { checksum } from './journal';

export interface GenerationFile {
  path: string;
  /** A dump holds every record up to this number; a journal holds those after it. */
  sequence: number;
}

const pad = (sequence: number) => String(sequence).padStart(12, '0');

/**
 * The files of one store. The two newest dumps are kept, with every journal since the older,
 * so that a damaged dump costs nothing. A dump is a plain SQLite file with its checksum in its name.
 */
export class Generations {
  readonly newDamage: string[] = [];

  /** With `isOwner` false, nothing is written. */
  constructor(
    private readonly folder: string,
    private readonly isOwner = true,
  ) {
    if (!isOwner) return;
    makePrivateFolder(folder);
    for (const name of fs.readdirSync(folder).filter(isLeftOverTemporary)) fs.rmSync(join(folder, name));
  }

  /** Oldest first. */
  dumps = (): GenerationFile[] => this.list(/^snapshot-(\d+)-[0-9a-f]{8}\.db$/);
  journals = (): GenerationFile[] => this.list(/^journal-(\d+)\.log$/);
  journalPath = (sequence: number): string => join(this.folder, `journal-${pad(sequence)}.log`);

  /** The dump's bytes, unless they are not those that were written. */
  readDump(path: string): Buffer | undefined {
    const bytes = ignoreMissing(() => fs.readFileSync(path));
    return bytes && path.endsWith(`-${checksum(bytes)}.db`) ? bytes : undefined;
  }

  writeDump(sequence: number, bytes: Uint8Array): void {
    replaceFile(join(this.folder, `snapshot-${pad(sequence)}-${checksum(bytes)}.db`), bytes, { durable: true });
  }

  removeSuperseded(): void {
    const isSound = ({ path }: GenerationFile) => !fs.existsSync(`${path}.damaged`);
    const oldestKept = this.dumps().filter(isSound).at(-2)?.sequence ?? 0;
    for (const { path, sequence } of [...this.dumps(), ...this.journals()]) if (sequence < oldestKept) fs.rmSync(path);
  }

  /** Leaves a note of the damage, and a copy of the file if there is one, until the user deletes them. */
  reportDamage(name: string, note: string, path?: string): void {
    if (!this.isOwner) return;
    const kept = join(this.folder, `${name}.damaged`);
    const report = `${note} Delete ${kept}* to clear this warning.`;
    if (path) fs.copyFileSync(path, kept);
    replaceFile(`${kept}.txt`, report, { durable: true });
    this.newDamage.push(report);
  }

  damageReports(): string[] {
    const notes = fs.readdirSync(this.folder).filter((name) => name.endsWith('.damaged.txt'));
    return notes.map((name) => fs.readFileSync(join(this.folder, name), 'utf8'));
  }

  private list(pattern: RegExp): GenerationFile[] {
    return listFolder(this.folder)
      .filter((name) => pattern.test(name))
      .sort()
      .map((name) => ({ path: join(this.folder, name), sequence: Number(pattern.exec(name)?.[1]) }));
  }
}
