import { Transform } from 'node:stream';

/**
 * Passes input on only once a line is complete, or past `maxBytes`. The SDK copies all that it has for each chunk that it
 * gets, which for a message of 70 MB took half a minute.
 */
export function wholeLines(maxBytes: number): Transform {
  let chunks: Buffer[] = [];
  let size = 0;
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      chunks.push(chunk);
      if (!chunk.includes(10) && (size += chunk.length) <= maxBytes) return done();
      const bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
      chunks = [];
      size = 0;
      done(null, bytes);
    },
  });
}
