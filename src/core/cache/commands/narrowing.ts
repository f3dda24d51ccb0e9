// Variables with which a test runner passes over some of its tests, though the command line asks for all.

import type { Environment } from '../../base/environment';

/** For each: the programs that never go by it, and the values that leave something out. */
const VARIABLES: Record<string, { notFor?: RegExp; narrows: RegExp }> = {
  PYTEST_ADDOPTS: {
    notFor: /^(go|cargo|node|vitest|jest|mocha|tsc|eslint|ruff|mypy)$/,
    narrows:
      /(^|\s)(-[kmco]|--(deselect|ignore|lf|last-failed|sw|stepwise|co\b|collect-only|setup-|fixtures|testmon|picked|override-ini|help|version))|::|(^|\s)[^-\s]*(\/|\.py\b|tests?\b)/,
  },
  GOFLAGS: { notFor: /^(pytest|python3?|cargo|node)$/, narrows: /-(test\.)?(run|skip|short|list|n)\b/ },
  NODE_OPTIONS: { notFor: /^(pytest|python3?|go|cargo)$/, narrows: /--test-(name-pattern|skip-pattern|only|shard)/ },
  MOCHA_OPTIONS: {
    notFor: /^(pytest|python3?|go|cargo)$/,
    narrows: /(^|\s)(-[gfi]\b|--(grep|fgrep|invert|ignore|exclude|spec|dry-run))/,
  },
  MAKEFLAGS: {
    notFor: /^(?!make$)/,
    narrows: /(^|\s)-?[a-z]*[niqt][a-z]*(\s|$)|--(dry-run|just-print|ignore-errors|touch)/,
  },
};

/** The names of those that narrow this command. */
export const narrowingOf = (env: Environment, [program = '']: string[]): string[] =>
  Object.entries(VARIABLES).flatMap(([name, { notFor, narrows }]) =>
    narrows.test(env[name] ?? '') && !notFor?.test(program) ? [name] : [],
  );

/** A task's check is of the whole, as it would be in CI. */
export const withoutNarrowing = (env: Environment, words: string[]): Environment => ({
  ...env,
  ...Object.fromEntries(narrowingOf(env, words).map((name) => [name, undefined])),
});
