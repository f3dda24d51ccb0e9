import { createHmac, randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { errorCode } from '../../base/errors';
import { formatRange, type LineRange } from '../../base/ranges';
import { makePrivateFolder } from '../../base/replaceFile';

const MAX_RANGES = 16;

/** Tokens that prove which lines of one version of one file their bearer was sent. */
export class CoverageTokens {
  private key: Buffer | undefined;

  constructor(private readonly keyFile: string) {}

  issue(path: string, digest: string, ranges: LineRange[]): string {
    const largest = ranges.toSorted((a, b) => b.end - b.start - (a.end - a.start)).slice(0, MAX_RANGES);
    const lines = ranges
      .filter((range) => largest.includes(range))
      .map(formatRange)
      .join(',');
    return `cov:${lines}:${this.sign(path, digest, lines)}`;
  }

  /** No lines, unless the token is ours and for this very version. */
  covered(token: string | undefined, path: string, digest: string): LineRange[] {
    const [, lines, signature] = /^cov:([\d,-]+):(\w+)$/.exec(token ?? '') ?? [];
    if (!lines || signature !== this.sign(path, digest, lines)) return [];
    return lines.split(',').map((range) => {
      const [start = 0, end = start] = range.split('-').map(Number);
      return { start, end };
    });
  }

  private sign(...parts: string[]): string {
    this.key ??= loadKey(this.keyFile);
    return createHmac('sha256', this.key).update(parts.join('\0')).digest('hex').slice(0, 16);
  }
}

/** Processes share a key, so that a token outlives a restart. Without one a token is merely good for this process. */
function loadKey(path: string): Buffer {
  const fresh = randomBytes(32);
  try {
    makePrivateFolder(dirname(path));
    writeFileSync(path, fresh, { flag: 'wx', mode: 0o600 });
    return fresh;
  } catch (error) {
    return errorCode(error) === 'EEXIST' ? readFileSync(path) : fresh;
  }
}
