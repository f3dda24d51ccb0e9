import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { Refusal } from '../../base/errors';
import { ancestorsOf, isInside, realPathOf } from '../../base/paths';

const BUILT_IN = [
  'pytest',
  'ruff',
  'mypy',
  'eslint',
  'tsc',
  'go test',
  'go build',
  'go vet',
  'npm test',
  'pnpm test',
  'cargo test',
  'cargo build',
  'cargo clippy',
];

/** Flags that start another program or leave the project: for every program, and for particular ones. */
const REFUSED_EVERYWHERE = /^--?(exec|toolexec|prefix|script-shell|node-options|(user|global)config)$/;
const REFUSED_FLAGS: Record<string, RegExp> = {
  go: /^--?(C|vettool|overlay|modfile|compiler|(ld|gc|gccgo|asm)flags)$/,
  cargo: /^(--config|-Z.*|-C.*)$/,
  pnpm: /^(-C.*|--dir|--config\..*|-g|--global|--use-node-version|--npm-path)$/,
  pytest: /^(-o.*|--override-ini|--basetemp|--tx|--pdbcls)$/,
  mypy: /^--(python-e.*|inst.*)$/,
};
/** npm takes any of its settings as a flag, even abbreviated, so its own flags are listed the other way round. */
const NPM_FLAGS =
  /^(-s|-q|-w|-ws|--silent|--quiet|--workspaces?|--if-present|--include-workspace-root|--ignore-scripts|--loglevel|--(no-)?color)$/;

const OUTPUT_FLAGS =
  /^(--fix(-only)?|--write|--add-noqa|-u|--?update(Snapshot|-snapshots?)?|--snapshot-update|--output-?[fF]ile|--junit-?xml|--cov-report|--coverage|-\w*profile|--\w+-report)$/;

const flagOf = (word: string) => word.split('=', 1).join('');

export function isAllowlisted(words: string[], extra: string[]): boolean {
  return [...BUILT_IN, ...extra].some((entry) =>
    entry
      .trim()
      .split(/\s+/)
      .every((word, index) => words[index] === word),
  );
}

export function assertAllowed(words: string[], extra: string[], folder: string, worktree: string): void {
  const [program = '', ...args] = words;
  if (!isAllowlisted(words, extra)) {
    const suggestion = `Allowed: ${[...BUILT_IN, ...extra].join(', ')}. The user can add more in the "allowedCommands" setting.`;
    throw new Refusal('not_allowed', `"${words.slice(0, 2).join(' ')}" is not on the allowlist.`, suggestion);
  }
  const refuse = (word: string, why: string) =>
    new Refusal('not_allowed', `${word} is refused: ${why}.`, 'Use your own shell tool for this.');
  const ownArgs = args.includes('--') ? args.indexOf('--') : args.length;
  args.forEach((word, index) => {
    const flag = flagOf(word);
    if (
      REFUSED_EVERYWHERE.test(flag) ||
      (Object.hasOwn(REFUSED_FLAGS, program) && REFUSED_FLAGS[program]?.test(flag))
    ) {
      throw refuse(flag, 'it can start another program or leave the project');
    }
    if (program === 'npm' && index < ownArgs && word.startsWith('-') && !NPM_FLAGS.test(flag)) {
      throw new Refusal('not_allowed', `${flag} would go to npm itself.`, 'Put arguments for the script after --.');
    }
    if (word.startsWith('@') && existsSync(resolve(folder, word.slice(1))))
      throw refuse(word, 'a file of arguments cannot be checked');
    const value = word.startsWith('-') ? word.replace(/^--?[\w.-]{2,}=|^-\w=?/, '') : word;
    if (leaves(value, folder, worktree)) throw refuse(word, 'it is outside the project');
  });
}

function leaves(value: string, folder: string, worktree: string): boolean {
  const path = resolve(folder, value);
  // A pattern such as /adds two/ is no path: nothing of it exists.
  if (value.length > 1000 || (isAbsolute(value) && !existsSync(ancestorsOf(path).at(-2) ?? path))) return false;
  try {
    return !isInside(realPathOf(path), worktree);
  } catch {
    return false;
  }
}

/** Whether the command is run for the files that it writes, so that an earlier pass is no substitute. */
export function writesOutput(words: string[]): boolean {
  const [program, second] = words;
  const has = (...flags: string[]) => words.some((word) => flags.includes(flagOf(word)));
  if (program === 'tsc') return !has('--noEmit') || has('false') || words.includes('--noEmit=false');
  if (program === 'ruff' && (second === 'format' || second === 'clean')) return !has('--check', '--diff');
  if (
    (program === 'go' || program === 'eslint' || program === 'ruff') &&
    has('-o', ...(program === 'go' ? ['-c'] : []))
  )
    return true;
  return (
    words.slice(0, 3).some((word) => /^(build|install|generate)($|:)/.test(word)) ||
    words.some((word) => OUTPUT_FLAGS.test(flagOf(word)))
  );
}

export const isTestCommand = (words: string[]): boolean =>
  words.slice(0, 3).some((word) => /^(\w*test|jest|mocha|rspec)($|:)/.test(word));
