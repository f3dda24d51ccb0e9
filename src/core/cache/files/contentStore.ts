import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { deflateSync, inflateSync } from 'node:zlib';
import { ignoreFailure } from '../../base/errors';
import { listFolder } from '../../base/paths';
import { makePrivateFolder, replaceFile } from '../../base/replaceFile';
import type { Digest } from './digest';

/** File contents, deflated, each named by its digest. */
export class ContentStore {
  constructor(
    private readonly folder: string,
    private readonly digest: Digest,
  ) {}

  put(digest: string, bytes: Uint8Array): void {
    const path = join(this.folder, digest);
    if (existsSync(path)) return;
    makePrivateFolder(this.folder);
    replaceFile(path, deflateSync(bytes, { level: 1 }));
  }

  /** Undefined for content that is missing or damaged. Most damage decodes with no error, so the digest decides. */
  get(digest: string): Buffer | undefined {
    const bytes = ignoreFailure(() => inflateSync(readFileSync(join(this.folder, digest))));
    if (bytes && this.digest(bytes) === digest) return bytes;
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
