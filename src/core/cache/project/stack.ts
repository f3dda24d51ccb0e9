import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import * as z from 'zod';
import { ignoreMissing, Refusal } from '../../base/errors';
import { ancestorsOf, isInside } from '../../base/paths';
import { readJsonFile } from '../../settings/jsonFile';
import { scriptOf } from '../commands/commandKinds';
import type { Command } from '../commands/results';

export interface Stack {
  language: string;
  packageManager: string;
  test?: string;
  lint?: string;
  typecheck?: string;
  build?: string;
  isWorkspace?: boolean;
  /** What it depends on directly. */
  libraries: string[];
  /** Set where it lies below the project's root. */
  folder?: string;
}

const names = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  scripts: names,
  dependencies: names,
  packageManager: z.string().catch(''),
  workspaces: z.unknown().optional(),
});
const MAX_DESCRIBED = 6;

const textOf = (path: string) => ignoreMissing(() => readFileSync(path, 'utf8')) ?? '';
const matchesOf = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);

/** What is built in `root`; where that is nothing, or a workspace with no test of its own, also what is built in the folders just below it. */
export function findStacks(root: string, worktree: string): Stack[] {
  const own = stacksIn(root, worktree);
  if (own.some(({ test }) => test) || (own.length > 0 && !own.some(({ isWorkspace }) => isWorkspace))) return own;
  const below = (folder: string) =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
      entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name) ? [join(folder, entry.name)] : [],
    );
  const inner = below(root)
    .flatMap((folder) => (/[\\/](packages|apps|services)$/.test(folder) ? below(folder) : [folder]))
    .flatMap((folder) => stacksIn(folder, worktree).map((stack) => ({ ...stack, folder: relative(root, folder) })));
  return [...own, ...inner];
}

function stacksIn(folder: string, worktree: string): Stack[] {
  const has = (name: string) => existsSync(join(folder, name));
  // In a monorepo the lockfile is further up.
  const folders = ancestorsOf(folder).filter((at) => isInside(at, worktree));
  const lockedBy = (managers: Record<string, string>) =>
    folders.flatMap((at) =>
      Object.entries(managers).flatMap(([file, manager]) => (existsSync(join(at, file)) ? [manager] : [])),
    )[0];
  const stacks: Stack[] = [];

  if (has('pyproject.toml') || has('setup.py') || has('requirements.txt')) {
    const manifest = textOf(join(folder, 'pyproject.toml'));
    const mentions = (tool: string) => (manifest + textOf(join(folder, 'requirements.txt'))).includes(tool);
    const packageManager = lockedBy({ 'uv.lock': 'uv', 'poetry.lock': 'poetry' }) ?? 'pip';
    // A virtual environment in the project is put on PATH. Any other is known only to its manager.
    const isOnPath = packageManager === 'pip' || folders.some((at) => existsSync(join(at, '.venv')));
    const command = (words: string | false) =>
      words ? `${isOnPath ? '' : `${packageManager} run `}${words}` : undefined;
    stacks.push({
      language: 'Python',
      packageManager,
      test: command((mentions('pytest') || ['tests', 'test', 'pytest.ini', 'conftest.py'].some(has)) && 'pytest'),
      lint: command(mentions('ruff') || has('ruff.toml') ? 'ruff check' : mentions('mypy') && 'mypy .'),
      libraries: matchesOf(/^dependencies\s*=\s*\[([^]*?)\]\s*$/m.exec(manifest)?.[1] ?? '', /"([\w.-]+)[^"]*"/g),
    });
  }
  if (has('package.json')) {
    const {
      scripts,
      dependencies,
      packageManager: declared,
      workspaces,
    } = manifestSchema.parse(readJsonFile(join(folder, 'package.json')).value);
    const locks = {
      'pnpm-lock.yaml': 'pnpm',
      'yarn.lock': 'yarn',
      'bun.lock': 'bun',
      'bun.lockb': 'bun',
      'package-lock.json': 'npm',
    };
    const packageManager = /^(npm|pnpm|yarn|bun)@/.exec(declared)?.[1] ?? lockedBy(locks) ?? 'npm';
    const script = (name: string) => {
      const body = scripts[name];
      if (typeof body !== 'string' || body.includes('no test specified')) return undefined;
      return `${packageManager} ${name === 'test' && packageManager !== 'bun' ? '' : 'run '}${name}`;
    };
    const language = has('tsconfig.json') ? 'Node, TypeScript' : 'Node';
    const isWorkspace = workspaces !== undefined || has('pnpm-workspace.yaml');
    stacks.push({
      language,
      packageManager,
      test: script('test'),
      lint: script('lint'),
      typecheck: script('typecheck') ?? script('type-check'),
      build: script('build'),
      isWorkspace,
      libraries: Object.keys(dependencies),
    });
  }
  if (has('go.mod')) {
    const libraries = matchesOf(textOf(join(folder, 'go.mod')), /^(?:require)?\s+([\w.]+\.\w+\/\S+) v\S+\s*$/gm);
    stacks.push({
      language: 'Go',
      packageManager: 'go',
      test: 'go test ./...',
      lint: 'go vet ./...',
      build: 'go build ./...',
      isWorkspace: has('go.work'),
      libraries,
    });
  }
  if (has('Cargo.toml')) {
    const manifest = textOf(join(folder, 'Cargo.toml'));
    const libraries = matchesOf(
      /^\[dependencies\]([^]*?)(^\[|$(?![^]))/m.exec(manifest)?.[1] ?? '',
      /^([\w-]+)[\s.=]/gm,
    );
    const isWorkspace = /^\[workspace\]/m.test(manifest);
    stacks.push({
      language: 'Rust',
      packageManager: 'cargo',
      test: 'cargo test',
      lint: 'cargo clippy',
      build: 'cargo build',
      isWorkspace,
      libraries,
    });
  }
  const targets = matchesOf(textOf(join(folder, 'Makefile')), /^(test|check|lint)\s*:(?!=)/gm);
  if (targets.length > 0 && !stacks.some(({ test }) => test)) {
    const make = (target: string) => (targets.includes(target) ? `make ${target}` : undefined);
    stacks.push({
      language: 'Make',
      packageManager: 'make',
      test: make('test') ?? make('check'),
      lint: make('lint'),
      libraries: [],
    });
  }
  return stacks;
}

export type WholeCheck = Command & { isTest: boolean };

/** The commands that must all pass for the project to count as checked. */
export const wholeChecksOf = (stacks: Stack[], root: string): WholeCheck[] =>
  stacks.flatMap(({ test, lint, typecheck, folder = '' }) =>
    [test, lint, typecheck].flatMap((line) =>
      line ? [{ words: line.split(' '), folder: join(root, folder), isTest: line === test }] : [],
    ),
  );

export const describeStacks = (stacks: Stack[], describe = describeStack): string[] => [
  ...stacks.slice(0, MAX_DESCRIBED).map((stack) => describe(stack)),
  ...(stacks.length > MAX_DESCRIBED ? [`and ${stacks.length - MAX_DESCRIBED} more`] : []),
];

export function describeStack({
  language,
  packageManager,
  test,
  lint,
  typecheck,
  build,
  isWorkspace,
  folder,
}: Stack): string {
  const commands = [test, lint, typecheck, build].filter(Boolean).join(' | ');
  return `${folder ? `${folder}/: ` : ''}${language} (${packageManager}${isWorkspace ? ' workspace' : ''})${commands ? `: ${commands}` : ''}`;
}

/** Throws for `npm test` or `npm run NAME` where the package has no such script. Other managers fall back on a program. */
export function assertScriptExists({ words, folder }: Command): void {
  const name =
    words[0] === 'npm' && !words.some((word) => /^(-w|--workspace|--if-present)/.test(word)) && scriptOf(words);
  if (!name) return;
  const manifest = ancestorsOf(folder)
    .map((at) => join(at, 'package.json'))
    .find((path) => existsSync(path));
  if (!manifest) throw new Refusal('not_found', `There is no package.json in ${folder}.`);
  if (!Object.hasOwn(manifestSchema.parse(readJsonFile(manifest).value).scripts, name))
    throw new Refusal('not_found', `${manifest} has no script "${name}".`);
}
