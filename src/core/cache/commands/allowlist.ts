import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { ignoreFailure, Refusal } from '../../base/errors';
import { ancestorsOf, isInside, realPathOf } from '../../base/paths';
import { abbreviate } from '../../base/text';
import { joinCommand } from '../../workspace/commandLine';
import { beginsWith, flagOf, scriptOf, withoutLauncher } from './commandKinds';

/** Programs that check a project, by their first words. */
const RUNNERS = [
  'vitest, jest, mocha, ava, playwright test, bun test, deno test, deno lint, deno check',
  'tsc, vue-tsc, eslint, oxlint, stylelint, biome check, biome lint, biome ci',
  'pytest, unittest, ruff, mypy, pyright, flake8, pylint',
  'go test, go build, go vet, golangci-lint run, staticcheck',
  'cargo test, cargo nextest run, cargo build, cargo check, cargo clippy',
].flatMap((line) => line.split(', '));

/** Programs that do other things too, and the flag with which they only check. */
const WITH_FLAG = { prettier: '--check', black: '--check', 'cargo fmt': '--check', 'deno fmt': '--check' };

/** The usual names of scripts and targets that check. */
const CHECK_NAME = /^((tests?|lint|check|type-?check|build|vet)([:_-][\w:-]+)?|(format|fmt|prettier)[:_-]check)$/;
const NO_CHECK = /[:_-](watch|(auto)?fix|write|update|deploy|publish|release|push|dev|ui)($|[:_-])/;

/** Flags that start another program or leave the project: for every program, and for particular ones. */
const REFUSED_EVERYWHERE = /^--?(exec|toolexec|prefix|script-shell|node-options|(user|global)config)$/;
const REFUSED_FLAGS: Record<string, RegExp> = {
  go: /^--?(C|vettool|overlay|modfile|compiler|(ld|gc|gccgo|asm)flags)$/,
  cargo: /^(--config|-Z.*|-C.*)$/,
  pnpm: /^(-C.*|--dir|--config\..*|-g|--global|--use-node-version|--npm-path)$/,
  yarn: /^--(cwd|use-yarnrc|modules-folder)$/,
  bun: /^--(cwd|eval|print)$/,
  pylint: /^--init.*$/,
  pytest: /^(-o.*|--override-ini|--basetemp|--tx|--pdbcls)$/,
  mypy: /^--(python-e.*|inst.*)$/,
};
/** npm takes any of its settings as a flag, even abbreviated, so its own flags are listed the other way round. */
const NPM_FLAGS =
  /^(-s|-q|-w|-ws|--silent|--quiet|--workspaces?|--if-present|--include-workspace-root|--ignore-scripts|--loglevel|--(no-)?color)$/;

const isCheckName = (name = '') => CHECK_NAME.test(name) && !NO_CHECK.test(name);

export function isBuiltIn(words: string[]): boolean {
  const [program, ...args] = words;
  // These take further targets, variables or code among their arguments, so every one must be known.
  if (program === 'make' || program === 'just')
    return isCheckName(scriptOf(words)) && args.every((word) => isCheckName(word) || /^-([ks]|j\d*)$/.test(word));
  if (program === 'node')
    return (
      args[0] === '--test' &&
      args.every(
        (word) => /^([^-]|--(experimental-)?(test|strip-types)|--import)/.test(word) && !/\b(data|https?):/.test(word),
      )
    );
  const isUnderManager = /^(pnpm|yarn)$/.test(program ?? '') && args[0] !== 'exec';
  const inner = isUnderManager ? args : withoutLauncher(words);
  return (
    isCheckName(scriptOf(words)) ||
    RUNNERS.some((runner) => beginsWith(inner, runner)) ||
    Object.entries(WITH_FLAG).some(([runner, flag]) => beginsWith(inner, runner) && inner.includes(flag))
  );
}

export const isAllowedByUser = (words: string[], extra: string[]): boolean =>
  extra.some((entry) => beginsWith(words, entry));

export const isAllowlisted = (words: string[], extra: string[]): boolean =>
  isBuiltIn(words) || isAllowedByUser(words, extra);

export function assertAllowed(words: string[], extra: string[], folder: string, worktree: string): void {
  if (!isAllowlisted(words, extra)) {
    // An entry is split at its spaces, so it ends before an argument that has one.
    const spaced = words.findIndex((word) => !/^\S+$/.test(word));
    const entry = words.slice(0, spaced < 0 ? undefined : Math.max(spaced, 1)).join(' ');
    const suggestion = `Use your own shell tool, or the user can allow it: ${joinCommand(['oracle', 'config', 'add', 'allowedCommands', entry])}`;
    throw new Refusal('not_allowed', `"${abbreviate(entry, 100)}" is not on the allowlist.`, suggestion);
  }
  const [program = '', ...args] = words;
  const programs = [program, withoutLauncher(words)[0] ?? ''].filter((name) => Object.hasOwn(REFUSED_FLAGS, name));
  const refuse = (word: string, why: string) =>
    new Refusal('not_allowed', `${word} is refused: ${why}.`, 'Use your own shell tool for this.');
  const ownArgs = args.includes('--') ? args.indexOf('--') : args.length;
  args.forEach((word, index) => {
    const flag = flagOf(word);
    if (REFUSED_EVERYWHERE.test(flag) || programs.some((name) => REFUSED_FLAGS[name]?.test(flag))) {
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
  return ignoreFailure(() => !isInside(realPathOf(path), worktree)) ?? false;
}
