// Reading many of git's objects with few processes.

import { joinNulList } from '../base/lines';
import type { Repository } from './repository';

/** Well under what one command may print. */
const BATCH_BYTES = 16 * 2 ** 20;

export const SUBMODULE_MODE = '160000';
export const TREE_MODE = '040000';
export const LINK_MODE = '120000';

/** A path that differs between two trees. The side that lacks it has an id of zeros. */
export interface TreeEntryChange {
  path: string;
  mode: string;
  id: string;
  /** `A`, `D`, `M` or `T`. */
  status: string;
}

/** `args` say what `git diff-tree` compares. A rename is a deletion and an addition. */
export async function diffTrees(repository: Repository, args: string[], input?: string): Promise<TreeEntryChange[]> {
  const flags = ['-r', '-z', '--raw', '--no-commit-id', '--no-renames', '--ignore-submodules=none'];
  const fields = await repository.list(['diff-tree', ...flags, ...args], { input });
  return fields.flatMap((field, index) => {
    if (index % 2 === 1) return [];
    const [, mode = '', , id = '', status = ''] = field.split(' ');
    return [{ path: fields[index + 1] ?? '', mode, id, status }];
  });
}

/** For each name, such as an id or `TREE:PATH`, its blob if it has one. */
export async function findBlobs(repository: Repository, names: string[]) {
  if (names.length === 0) return [];
  const output = await repository.run(['cat-file', '-z', '--batch-check'], { input: joinNulList(names) });
  let at = 0;
  return names.map((name) => {
    // The answer for one that is missing repeats its name, which may hold a line break.
    const missing = `${name} missing\n`;
    const line = output.startsWith(missing, at) ? missing : output.slice(at, output.indexOf('\n', at) + 1);
    at += line.length;
    const [, id, size] = /^(\w+) blob (\d+)\n$/.exec(line) ?? [];
    return id ? { id, size: Number(size) } : undefined;
  });
}

/** Calls `look` with each named blob, and gives what it says. One that is over `maxBytes` is given as empty. */
export async function mapBlobs<Result>(
  repository: Repository,
  names: string[],
  maxBytes: number,
  look: (bytes: Buffer, index: number) => Result,
): Promise<(Result | undefined)[]> {
  const blobs = await findBlobs(repository, names);
  const results = blobs.map((blob, index) => (blob && blob.size > maxBytes ? look(Buffer.alloc(0), index) : undefined));
  const small = blobs.flatMap((blob, index) => (blob && blob.size <= maxBytes ? [{ ...blob, index }] : []));
  for (const batch of inBatches(small)) {
    const input = batch.map(({ id }) => `${id}\n`).join('');
    const { bytes } = await repository.attempt(['cat-file', '--batch='], { input });
    let at = 0;
    for (const { size, index } of batch) {
      results[index] = look(bytes.subarray(at + 1, at + 1 + size), index);
      at += size + 2;
    }
  }
  return results;
}

/** Groups that one command can print, of at most `maxItems`. */
export function inBatches<Item extends { size: number }>(items: Item[], maxItems = Infinity): Item[][] {
  const batches: Item[][] = [];
  let bytes = Infinity;
  for (const item of items) {
    const last = batches.at(-1);
    bytes += item.size;
    if (last && bytes <= BATCH_BYTES && last.length < maxItems) last.push(item);
    else {
      batches.push([item]);
      bytes = item.size;
    }
  }
  return batches;
}

/** The paths that the index has with this mode. */
export async function listWithMode(repository: Repository, mode: string): Promise<string[]> {
  const rows = await repository.list(['ls-files', '-z', '--stage']);
  return rows.flatMap((row) => (row.startsWith(mode) ? [row.slice(row.indexOf('\t') + 1)] : []));
}
