import { basename } from 'node:path';
import { BaseSequencer } from 'vitest/node';

/** Short files that take minutes. */
const SLOW = /^(install|editor|\w*[kK]ills|queue|roomOutages|windows)/;

/** With no earlier timings Vitest starts the largest files first, and a slow one that starts last leaves a core idle. */
export class SlowestFirst extends BaseSequencer {
  async sort(files) {
    const rank = ({ moduleId }) => (SLOW.test(basename(moduleId)) ? 0 : 1);
    return (await super.sort(files)).toSorted((a, b) => rank(a) - rank(b));
  }
}
