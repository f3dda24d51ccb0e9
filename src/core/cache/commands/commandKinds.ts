// What a command is for, told from its words.
import { joinCommand } from '../../workspace/commandLine';

/** Words that only find the program that follows them. */
const LAUNCHER =
  /^(npx( --no-install)?|bunx|(pnpm|yarn) exec|(uv|poetry|pipenv|pdm) run( --(frozen|locked|no-sync))*( python3? -m)?|python3? -m) /;
/** Folders that are first on a command's PATH anyway. */
const OWN_PROGRAMS = /^(\.\/)?(node_modules\/\.bin|\.venv\/bin)\/(?=[\w-]+$)/;
/** How each package manager is told to run a script, in this package or in others of its workspace. */
const SCRIPT_RUNNER =
  /^(?:(?:npm(?: -w \S+)?|bun) run(?: -s| --silent)?|npm run-script|pnpm(?: -r| --recursive| (?:-F|--filter) \S+)?(?: run)?|yarn(?: workspace \S+)?(?: run)?|npm(?: -w \S+)?(?= test\b)) (\S+)/;

const OUTPUT_FLAGS =
  /^(--fix(-only)?|--write|--apply|--add-noqa|-u|--?update(Snapshot|-snapshots?)?|--snapshot-update|--output-?[fF]ile|--junit-?xml|--cov-report|--coverage|-\w*profile|--\w+-report)$/;

/** Flags that change how much a check says or how soon it stops, but not what it covers. */
const NEUTRAL_WORDS =
  /^(--|\.|-[qsx]+|-r[a-zA-Z]|--(silent|quiet|verbose|run|bail|exitfirst|no-header|no-fail-fast|workspace|all|all-targets|(no-)?color(=.*)?|(tb|reporter|maxfail|durations)=.*)|-race|-count=[1-9]\d*)$/;

export const flagOf = (word: string) => word.split('=', 1).join('');

export const beginsWith = (words: string[], start: string): boolean =>
  start
    .trim()
    .split(/\s+/)
    .every((word, index) => words[index] === word);

/** `npx vitest run` is `vitest run`. */
export function withoutLauncher(given: string[]): string[] {
  const words = given.map((word, index) => (index === 0 ? word.replace(OWN_PROGRAMS, '') : word));
  return words.slice(LAUNCHER.exec(joinCommand(words))?.[0].trim().split(' ').length ?? 0);
}

/** The script of package.json or the target that a command runs, if it runs one. */
export const scriptOf = (words: string[]): string | undefined =>
  SCRIPT_RUNNER.exec(joinCommand(words))?.[1] ??
  (/^(make|just)$/.test(words[0] ?? '') ? words.slice(1).find((word) => !word.startsWith('-')) : undefined);

/** To JavaScript's tools, `-v` is not "verbose". */
const asksForVersion = (words: string[]) =>
  words.includes('-v') && !/^(pytest|unittest|mypy|ruff|go|cargo)$/.test(words[0] ?? '');

/** Whether two commands check the same, as `npm run test -s` and `npm test` do, and `pytest tests/a.py` and `pytest` do not. */
export function checksTheSame(words: string[], other: string[]): boolean {
  const isNeutral = (word: string, index: number, all: string[]) =>
    index > 0 && (NEUTRAL_WORDS.test(word) || (/^-[qsxv]+$/.test(word) && !asksForVersion(all)));
  const essenceOf = (all: string[]) =>
    joinCommand(withoutLauncher(all).filter((...each) => !isNeutral(...each))).replace(
      /^((npm|pnpm|yarn)( run(-script)?)?|bun run) /,
      'script ',
    );
  return essenceOf(words) === essenceOf(other);
}

/** Whether the command is run for the files that it writes, so that an earlier pass is no substitute. */
export function writesOutput(given: string[]): boolean {
  const words = withoutLauncher(given);
  const [program = '', second = ''] = words;
  const has = (...flags: string[]) => words.some((word) => flags.includes(flagOf(word)));
  if (/^(vue-)?tsc$/.test(program)) return !has('--noEmit') || has('false') || words.includes('--noEmit=false');
  if (program === 'ruff' && (second === 'format' || second === 'clean')) return !has('--check', '--diff');
  if (/^(go|eslint|ruff)$/.test(program) && has('-o', ...(program === 'go' ? ['-c'] : []))) return true;
  return (
    [...words.slice(0, /^(make|just)$/.test(program) ? undefined : 3), scriptOf(words) ?? ''].some((word) =>
      /^(build|install|generate)($|[:_-])/.test(word),
    ) || words.some((word) => OUTPUT_FLAGS.test(flagOf(word)))
  );
}

/** Whether it runs tests, if only some. */
export function isTestCommand(given: string[]): boolean {
  const words = withoutLauncher(given);
  const runsNone = words.some((word) =>
    /^(-h|-V|--(help|version|co|collect-only|no-run|fixtures)|--?list(Tests)?)$/.test(flagOf(word)),
  );
  const names = [...words.slice(0, 2), scriptOf(words) ?? ''];
  return (
    !runsNone &&
    !asksForVersion(words) &&
    names.some((word) => /^(\w*tests?|--test|jest|mocha|ava|rspec)($|:)/.test(word))
  );
}
