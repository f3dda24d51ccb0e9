import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as zlib from 'node:zlib';
import { decompress } from 'fzstd';
import { listFolder } from '../../base/paths';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import type { Digest } from './digest';

/** Node 22.15 and later. */
const { zstdCompressSync } = zlib as { zstdCompressSync?: (bytes: Uint8Array) => Buffer };
const ZSTD_MAGIC = 0xfd2fb528;

/** File contents, compressed with zstd where Node has it and deflate elsewhere, each named by its digest. */
export class ContentStore {
  constructor(
    private readonly folder: string,
    private readonly digest: Digest,
  ) {}

  put(digest: string, bytes: Uint8Array): void {
    const path = join(this.folder, digest);
    if (existsSync(path)) return;
    makePrivateFolder(this.folder);
    replaceFile(path, zstdCompressSync ? zstdCompressSync(bytes) : zlib.deflateSync(bytes, { level: 3 }));
  }

  /** Undefined for content that is missing or damaged. Most damage decodes with no error, so the digest decides. */
  get(digest: string): Buffer | undefined {
    try {
      const stored = readFileSync(join(this.folder, digest));
      const bytes = stored.readUInt32LE(0) === ZSTD_MAGIC ? Buffer.from(decompress(stored)) : zlib.inflateSync(stored);
      if (this.digest(bytes) === digest) return bytes;
    } catch {
      // Handled as a mismatch is.
    }
    this.remove(digest);
    return undefined;
  }

  remove(digest: string): void {
    rmSync(join(this.folder, digest), { force: true });
  }

  removeAllBut(kept: Set<string>): void {
    for (const name of listFolder(this.folder)) if (!kept.has(name)) this.remove(name);
  }
}
