import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, sep } from 'node:path';
import { ignoreMissing } from '../../base/errors';
import { ancestorsOf, isInside, listFolder } from '../../base/paths';
import { timeSlicer } from '../../base/timeSlicer';
import { identityOf, lstat } from './sourceTree';

/** Names whose content never decides a result. */
const KNOWN_CACHES =
  /^(\.git|\.idea|\.DS_Store|__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.cache|\.parcel-cache|\.turbo|\.nx|\.eslintcache|\.nyc_output|\.coverage|.*\.tsbuildinfo)$/;
/** These are reports only where they are what is ignored: `dist/coverage` may be a module. */
const REPORTS = ['coverage', 'htmlcov'];
const MAX_FILES = 100_000;

/**
 * The stat of what git ignores, and a cheap sign of what is installed: each package's manifest, and every file
 * of a package that is linked in from outside.
 */
export async function scanIgnoredFiles(worktree: string, ignoredPaths: string[], environments: string[]) {
  const [ignored, dependencies] = [new Map<string, string>(), new Map<string, string>()];
  const visited = new Set<string>();
  const slicer = timeSlicer();
  const note = (into: Map<string, string>, path: string) => into.set(path, identityOf(lstat(path)));

  async function walk(path: string, into: Map<string, string>): Promise<void> {
    if (KNOWN_CACHES.test(basename(path)) || visited.has(path) || path === worktree) return;
    if (visited.add(path).size > MAX_FILES) throw new Error('There are too many ignored files to check.');
    if (slicer.isDue()) await slicer.rest();
    const stats = lstat(path);
    if (basename(path) === 'node_modules') return notePackages(path);
    if (!stats?.isDirectory()) {
      into.set(path, identityOf(stats));
      const target = stats?.isSymbolicLink() ? ignoreMissing(() => realpathSync(path)) : undefined;
      return target && !isInside(target, worktree) ? walk(target, into) : undefined;
    }
    const names = listFolder(path);
    if (names.includes('pyvenv.cfg')) return noteEnvironment(path);
    if (!names.includes('CACHEDIR.TAG')) for (const name of names) await walk(join(path, name), into);
  }

  async function notePackages(folder: string): Promise<void> {
    for (const name of ['.package-lock.json', '.modules.yaml', '.yarn-state.yml', '.yarn-integrity'])
      note(dependencies, join(folder, name));
    await walk(join(folder, '.prisma'), dependencies);
    const packages = listFolder(folder).flatMap((name) =>
      name.startsWith('@') ? listFolder(join(folder, name)).map((inner) => join(name, inner)) : name,
    );
    for (const path of packages.filter((name) => !name.startsWith('.')).map((name) => join(folder, name))) {
      const stats = lstat(path);
      note(dependencies, join(path, 'package.json'));
      const target = stats?.isSymbolicLink() ? ignoreMissing(() => realpathSync(path)) : undefined;
      dependencies.set(path, target ?? identityOf(stats));
      if (target && !isInside(target, worktree) && !target.includes(`${sep}node_modules${sep}`))
        await walk(target, dependencies);
    }
  }

  async function noteEnvironment(root: string): Promise<void> {
    const folders = [join(root, 'Lib'), ...listFolder(join(root, 'lib')).map((name) => join(root, 'lib', name))].map(
      (lib) => join(lib, 'site-packages'),
    );
    for (const path of folders.flatMap((folder) => listFolder(folder).map((name) => join(folder, name)))) {
      // A package's own folder changes when Python caches its bytecode. Its dist-info changes only on an install.
      if (/\.(dist-info|egg-info|egg-link|pth|py)$/.test(path)) note(dependencies, path);
      const links = /\.(pth|egg-link)$|__editable__.*\.py$/.test(path)
        ? readFileSync(path, 'utf8').split(/[\r\n']/)
        : [];
      for (const link of links)
        if (isAbsolute(link) && link.length > 3 && !isInside(link, worktree) && existsSync(link))
          await walk(link, dependencies);
    }
  }

  for (const path of ignoredPaths) if (!REPORTS.includes(basename(path))) await walk(path, ignored);
  for (const folder of ancestorsOf(dirname(worktree)))
    if (existsSync(join(folder, 'node_modules'))) await notePackages(join(folder, 'node_modules'));
  for (const root of new Set(environments)) if (!visited.has(root)) await noteEnvironment(root);
  return { ignored, dependencies };
}
