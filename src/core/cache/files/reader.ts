import { LRUCache } from 'lru-cache';
import { countLines } from '../../base/lines';
import { stampOf } from '../../base/stamp';
import type { Settings } from '../../settings/schema';
import type { ResolvedPath } from '../../workspace/access';
import { readBytes, statFile } from '../../workspace/disk';
import { decode } from '../../workspace/encoding';
import { assertNoKeyIn } from '../../workspace/secrets';
import { shortHash, type Digest } from './digest';

/** A file as it is now. */
export interface FileVersion {
  digest: string;
  size: number;
  /** Undefined for a binary file. */
  text: string | undefined;
  lines: number;
}

const MEMORY_CHARS = 16 * 2 ** 20;

/** Reads files for one agent. Every answer checks the file itself; memory only saves reading and hashing it again. */
export class FileReader {
  private readonly versions = new LRUCache<string, FileVersion>({
    maxSize: MEMORY_CHARS,
    sizeCalculation: ({ text }) => (text?.length ?? 0) + 200,
  });
  private readonly latest = new LRUCache<string, { stamp: string; key: string }>({ max: 20_000 });

  constructor(
    private readonly digest: Digest,
    private readonly settings: () => Settings,
  ) {}

  current({ realPath, name }: ResolvedPath, maxBytes?: number): FileVersion {
    const settings = this.settings();
    const latest = this.latest.get(realPath);
    const stamp = latest && stampOf(statFile(realPath, name, maxBytes));
    const known = latest && latest.stamp === `${stamp ?? ''}/${settings.encoding}` && this.versions.get(latest.key);
    if (known) return known;

    const file = readBytes(realPath, name, maxBytes);
    assertNoKeyIn(file.bytes, name, settings);
    const text = decode(file.bytes, settings.encoding, name)?.text;
    const version = { digest: this.digest(file.bytes), size: file.bytes.length, text, lines: countLines(text ?? '') };
    const key = keyOf(realPath, version.digest);
    this.versions.set(key, version);
    this.latest.set(realPath, file.stamp ? { stamp: `${file.stamp}/${settings.encoding}`, key } : undefined);
    return version;
  }

  /** An earlier text of this very path, if it is still in memory. */
  earlier({ realPath }: ResolvedPath, hash: string): string | undefined {
    const version = this.versions.get(keyOf(realPath, hash));
    return version?.digest.startsWith(hash) ? version.text : undefined;
  }
}

const keyOf = (path: string, hash: string) => `${shortHash(hash)}${path}`;
