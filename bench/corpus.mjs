import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../scripts/sandbox.mjs';

const PACKAGES = join(ROOT, 'node_modules');
let sources;

/** Real source files of 1 to 20 KB, spread evenly over the installed packages. */
function allSources() {
  return (sources ??= readdirSync(PACKAGES, { recursive: true })
    .filter((name) => /\.(ts|js|mjs|cjs)$/.test(name) && !/(^|[\\/])(\.|node_modules)/.test(name))
    .sort()
    .filter((name) => {
      const stats = statSync(join(PACKAGES, name));
      return (
        stats.isFile() &&
        stats.size >= 1000 &&
        stats.size <= 20_000 &&
        readFileSync(join(PACKAGES, name), 'utf8').split('\n').length > 30
      );
    }));
}

/** Copies `count` of them into the project, repeating them if there are too few. Gives their names there. */
export function fillProject(box, count) {
  const all = allSources();
  return Array.from({ length: count }, (_, index) => {
    const source = count <= all.length ? all[Math.floor((index * all.length) / count)] : all[index % all.length];
    const name = join(`copy${count <= all.length ? 0 : Math.floor(index / all.length)}`, source);
    box.write(name, readFileSync(join(PACKAGES, source)));
    return name;
  });
}

/** `@modelcontextprotocol/server-filesystem`, which has no cache. */
export const plainServer = (box) =>
  box.agent({ args: [join(PACKAGES, '@modelcontextprotocol/server-filesystem/dist/index.js'), box.project] });
