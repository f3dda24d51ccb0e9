import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Puts fakeClaude.cjs on the sandbox's PATH. Gives the function that sets each task's turns, by its id or under `all`. */
export function installFakeClaude(box) {
  const [bin, fake] = [join(box.home, 'bin'), join(import.meta.dirname, 'fakeClaude.cjs')];
  mkdirSync(bin);
  writeFileSync(join(bin, 'claude'), `#!/bin/sh\nexec '${process.execPath}' '${fake}' "$@"\n`, { mode: 0o755 });
  writeFileSync(join(bin, 'claude.cmd'), `@"${process.execPath}" "${fake}" %*\r\n`);
  box.env.PATH = bin + delimiter + box.env.PATH;
  return (script) => writeFileSync(join(box.home, 'script.json'), JSON.stringify(script));
}
