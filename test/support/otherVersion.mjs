import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DIST } from '../../scripts/sandbox.mjs';
import { VERSION } from '../../src/core/base/version';

/** A copy of the build that takes itself for another version, and whose clients speak `protocol`. Gives its folder. */
export function copyAsVersion(box, version, { protocol } = {}) {
  const folder = join(box.root, version);
  cpSync(DIST, folder, { recursive: true });
  for (const name of ['quickCommands.js', 'mcp.bundle.js', 'commands.js', 'hub.js', 'package.json']) {
    const text = readFileSync(join(DIST, name), 'utf8').replaceAll(`"${VERSION}"`, `"${version}"`);
    writeFileSync(
      join(folder, name),
      protocol ? text.replace(/protocol: ?[\w$]+(?=,\s*cacheFolder)/, `protocol:${protocol}`) : text,
    );
  }
  return folder;
}
