import { existsSync } from 'node:fs';
import { extname, join } from 'node:path';
import { languageOf } from '../cache/outline/languages';
import type { Repository } from '../workspace/repository';
import { findPlace } from '../workspace/worktree';

const MAX_LISTED = 50;
const LIST_IGNORED = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
/** Where tools put what they install or build. */
const MADE_BY_TOOLS = /(^|\/)(\.[^/]+|node_modules|vendor|v?env|dist|build|out|target|obj|coverage|htmlcov)\//;

/**
 * Source files that git ignores and that only this worktree has, as when a rule for `lib/` catches a new `src/lib/`.
 * A check may need them, yet they are never merged.
 */
export async function findIgnoredCode(repository: Repository): Promise<string[]> {
  const { project } = findPlace(repository.folder);
  const found: string[] = [];
  for (const entry of await repository.list([...LIST_IGNORED, '--directory'])) {
    if (MADE_BY_TOOLS.test(entry) || existsSync(join(project, entry))) continue;
    const paths = entry.endsWith('/') ? await repository.list([...LIST_IGNORED, '--', `:(literal)${entry}`]) : [entry];
    found.push(
      ...paths.filter((path) => languageOf(extname(path).slice(1)) && !MADE_BY_TOOLS.test(path)).slice(0, MAX_LISTED),
    );
  }
  return [...new Set(found)].slice(0, MAX_LISTED);
}
