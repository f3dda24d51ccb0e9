import { readFileSync } from 'node:fs';
import { Decompress } from 'fzstd';
import type { TranscriptReader, WholeFileReader } from '../core/usage/historyStore';

const LINE_FEED = 10;

/** For a transcript that its client has compressed with zstd. Only a line of it is held in full at a time. */
export const fromZstd = (reader: TranscriptReader): WholeFileReader => ({
  readWhole(path, usage) {
    const { add } = reader(path, usage, undefined);
    usage.skippedLines = 0;
    const pieces: Buffer[] = [];
    const endLine = () => (usage.skippedLines += Number(!add(Buffer.concat(pieces.splice(0)))));
    new Decompress((block) => {
      let rest = Buffer.from(block);
      for (let at; (at = rest.indexOf(LINE_FEED)) >= 0; rest = rest.subarray(at + 1)) {
        pieces.push(rest.subarray(0, at));
        endLine();
      }
      pieces.push(rest);
    }).push(readFileSync(path), true);
    endLine();
  },
});
