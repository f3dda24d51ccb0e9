import { join } from 'node:path';
import { splitNulList } from '../../base/lines';
import { isInside } from '../../base/paths';
import { abbreviate, count, truncate } from '../../base/text';
import { git, type GitStatus } from '../../workspace/git';
import { withoutSecrets } from '../../workspace/secrets';
import type { FileContext } from '../context';

const MAX_DIFF_CHARS = 20_000;
const MAX_FILES = 200;

/** What is not committed, less the files that this agent may not read. */
export async function describeDiff(
  { access, settings, env, worktree }: FileContext & { worktree: string },
  status: GitStatus,
): Promise<string> {
  // No driver that the repository names may be run. A rename would show the text of a file that was not asked about.
  const diff = (...args: string[]) =>
    git(worktree, env, [
      '--literal-pathspecs',
      'diff',
      '--no-ext-diff',
      '--no-textconv',
      '--no-color',
      '--no-renames',
      status.head ? 'HEAD' : '--cached',
      ...args,
    ]);
  const listing = await diff('--name-only', '-z');
  const names = splitNulList(listing ?? '');
  const permits = access.filter();
  const readable = names.filter((name) => {
    const path = join(worktree, name);
    return access.roots.some((root) => isInside(path, root)) && permits(path);
  });
  const patch = readable.length > 0 ? await diff('--', ...readable.slice(0, MAX_FILES)) : '';
  if (listing === undefined || patch === undefined) return 'That cannot be told: git could not make the diff.';
  const { text, withheld: keys } = withoutSecrets(patch, settings);
  const withheld = names.length - readable.length + keys;
  const untracked = status.changes.flatMap(({ code, path }) => (code === '??' ? [path] : []));
  const lines = [
    truncate(text, MAX_DIFF_CHARS).trimEnd(),
    (text.length > MAX_DIFF_CHARS || readable.length > MAX_FILES) && '[Cut. git diff HEAD shows the rest.]',
    withheld > 0 && `[Left out: ${count(withheld, 'changed file')} that may not be read.]`,
    untracked.length > 0 && `Untracked: ${abbreviate(untracked.join(', '), 1000)}`,
  ];
  return lines.filter(Boolean).join('\n') || 'Nothing is uncommitted.';
}
