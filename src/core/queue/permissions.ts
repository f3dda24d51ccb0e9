// Which of a worker's requests we allow. The client has applied the user's own rules before it asks.
import { resolve } from 'node:path';
import { isInside, realPathOf, slashPath } from '../base/paths';
import { assertAllowed } from '../cache/commands/allowlist';
import type { Command } from '../cache/commands/results';
import type { WorkContext } from '../work/context';
import { valueFor } from '../work/repositorySettings';
import { joinCommand, splitCommand } from '../workspace/commandLine';
import { findPlace } from '../workspace/worktree';
import type { Request } from './worker';

export interface Allowance {
  worktree: string;
  folder: string;
  /** The words of the task's checks. */
  checks: string[][];
  /** The `allowedCommands` setting. */
  allowed: string[];
  /** Requests that the person has granted, word for word. */
  granted: string[];
  /** Names of files and folders that would change what a client allows. */
  guarded: string[];
}

export const allowanceFor = (
  { settings, footprint }: WorkContext,
  place: Pick<Allowance, 'worktree' | 'folder'>,
  checks: Command[],
  granted: string[] = [],
): Allowance => ({
  ...place,
  checks: checks.map(({ words }) => words),
  allowed: settings.allowedCommands,
  granted: [...granted, ...(valueFor(settings.workerCommands, findPlace(place.folder).project) ?? [])],
  guarded: footprint.configNames,
});

const GIT_READS = /^(status|diff|log|show|blame|ls-files|ls-tree|rev-parse|merge-base|shortlog|describe)$/;
/** These write a file, run a program or read outside the repository. Git takes any unambiguous start of a flag. */
const GIT_ESCAPES = /^(--(ou|ext|textc|no-in|cont|exclude-f|exclude-p|ignore-revs-f|show-sig|h)|-[a-zA-Z]*[OSX])/;
/** They only shorten what the command before them prints. */
const FILTER = /^(head|tail)( -n)?( -?\d+)?$/;

/** As the person is shown it, and grants it. */
export const describeRequest = (request: Request): string =>
  'command' in request ? request.command : 'paths' in request ? `Edit ${request.paths.join(', ')}` : request.other;

export function isAllowed(request: Request, allowance: Allowance): boolean {
  const { worktree, folder, guarded, granted } = allowance;
  if (granted.includes(describeRequest(request))) return true;
  try {
    if ('command' in request) return isAllowedLine(request.command, resolve(folder, request.folder ?? ''), allowance);
    const isOwn = (path: string) =>
      isInside(path, worktree) &&
      !slashPath(worktree, path)
        .toLowerCase()
        .split('/')
        .some((name) => name === '.git' || guarded.includes(name));
    return (
      'paths' in request &&
      request.paths.length > 0 &&
      request.paths.every((path) => isOwn(realPathOf(resolve(folder, path))))
    );
  } catch {
    // It is refused by the allowlist, or is more than plain words.
    return false;
  }
}

/** A part that was cut inside quotes cannot be split into words, so a line is never taken for less than it is. */
function isAllowedLine(line: string, start: string, { worktree, allowed, checks, granted }: Allowance): boolean {
  // A shell expands these even in double quotes, and may expand a pattern that starts with a dot to "..".
  if (/[$`\n\\]|(^|[\s/=])\.[^\s/]*[*?[]/.test(line)) return false;
  // Any other may fail, or be of a subshell, and leave the rest to run somewhere else.
  const leadingCds = /;|\|\|/.test(line) ? 0 : (/^(\s*cd [^&|]*&&)*/.exec(line)?.[0].match(/&&/g)?.length ?? 0);
  let folder = start;
  const isPlain = !/['"]/.test(line.replace(/'[^']*'|"[^"]*"/g, (text) => (/[|;&]/.test(text) ? '"' : '')));
  return (isPlain ? line.split(/&&|;|\|\|?/) : [line]).every((part, index) => {
    const words = splitCommand(part.replace(/\s2>&1\s*$/, ''));
    const [program, first = '', ...rest] = words;
    if (index < leadingCds && rest.length === 0 && !/^-|^$|[*?[]/.test(first)) folder = resolve(folder, first);
    else if (program === 'git') {
      if (
        !GIT_READS.test(first) ||
        rest.some((word) => GIT_ESCAPES.test(word) || /^(\/|[a-z]:)|(^|\/)\.\.(\/|$)/i.test(word))
      )
        return false;
    } else if (!(index > 0 && FILTER.test(words.join(' '))) && !granted.includes(part.trim()))
      assertAllowed(words, [...allowed, ...checks.map(joinCommand)], folder, worktree);
    return isInside(realPathOf(folder), worktree);
  });
}
