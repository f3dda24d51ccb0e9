import { existsSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { ancestorsOf, entriesOf, isInside } from '../../base/paths';
import { readJsonFile } from '../../settings/jsonFile';
import { readTextOrEmpty } from '../../workspace/disk';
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

const PYTHON_LOCKFILES = { 'uv.lock': 'uv', 'poetry.lock': 'poetry' };
const NODE_LOCKFILES = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
  'package-lock.json': 'npm',
};

const matchesOf = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);

/** Folders whose manifests are not of the project's own parts. */
const NO_PART = /^(v?env|dist|build|out|vendor|third_party|(example|sample|template|fixture|test|doc)s?)$/;

/** What is built in `root`, and in those folders just below it that its own tests do not cover. */
export function findStacks(root: string, worktree: string): Stack[] {
  const own = stacksIn(root, worktree);
  const tested = own.filter(({ test }) => test);
  // A Makefile runs whatever its project needs, and a workspace the packages of its own kind.
  if (tested.some(({ language }) => language === 'Make')) return own;
  const kindOf = ({ language }: Stack) => language.split(',', 1)[0];
  const isCovered = (stack: Stack) =>
    (tested.length > 0 && !stack.test) || tested.some((top) => top.isWorkspace && kindOf(top) === kindOf(stack));
  const below = (folder: string) =>
    entriesOf(folder).flatMap((entry) =>
      entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name) ? [join(folder, entry.name)] : [],
    );
  const inner = below(root)
    .filter((folder) => !NO_PART.test(basename(folder)))
    .flatMap((folder) => (/[\\/](packages|apps|services)$/.test(folder) ? below(folder) : [folder]))
    .flatMap((folder) => stacksIn(folder, worktree).map((stack) => ({ ...stack, folder: relative(root, folder) })));
  return [...own, ...inner.filter((stack) => !isCovered(stack))];
}

function stacksIn(folder: string, worktree: string): Stack[] {
  const stacks = [pythonStack, nodeStack, goStack, rustStack].flatMap((detect) => detect(folder, worktree) ?? []);
  const make = stacks.some(({ test }) => test) ? undefined : makeStack(folder);
  return make ? [...stacks, make] : stacks;
}

const has = (folder: string, ...names: string[]) => names.some((name) => existsSync(join(folder, name)));

/** In a monorepo the lockfile and the virtual environment are further up. */
const foldersUpTo = (folder: string, worktree: string) => ancestorsOf(folder).filter((at) => isInside(at, worktree));

/** The package manager of the nearest lockfile. */
const lockedBy = (folders: string[], managers: Record<string, string>) =>
  folders.flatMap((at) => Object.entries(managers).flatMap(([file, manager]) => (has(at, file) ? [manager] : [])))[0];

function pythonStack(folder: string, worktree: string): Stack | undefined {
  if (!has(folder, 'pyproject.toml', 'setup.py', 'requirements.txt')) return undefined;
  const folders = foldersUpTo(folder, worktree);
  const manifest = readTextOrEmpty(join(folder, 'pyproject.toml'));
  const mentions = (tool: string) => (manifest + readTextOrEmpty(join(folder, 'requirements.txt'))).includes(tool);
  const packageManager = lockedBy(folders, PYTHON_LOCKFILES) ?? 'pip';
  // A virtual environment in the project is put on PATH. Any other is known only to its manager.
  const isOnPath = packageManager === 'pip' || folders.some((at) => has(at, '.venv'));
  const command = (words: string | false) =>
    words ? `${isOnPath ? '' : `${packageManager} run `}${words}` : undefined;
  return {
    language: 'Python',
    packageManager,
    test: command((mentions('pytest') || has(folder, 'tests', 'test', 'pytest.ini', 'conftest.py')) && 'pytest'),
    lint: command(mentions('ruff') || has(folder, 'ruff.toml') ? 'ruff check' : mentions('mypy') && 'mypy .'),
    libraries: matchesOf(/^dependencies\s*=\s*\[([^]*?)\]\s*$/m.exec(manifest)?.[1] ?? '', /"([\w.-]+)[^"]*"/g),
  };
}

function nodeStack(folder: string, worktree: string): Stack | undefined {
  if (!has(folder, 'package.json')) return undefined;
  const manifest = manifestSchema.parse(readJsonFile(join(folder, 'package.json')).value);
  const { scripts, dependencies, workspaces } = manifest;
  const declared = /^(npm|pnpm|yarn|bun)@/.exec(manifest.packageManager)?.[1];
  const packageManager = declared ?? lockedBy(foldersUpTo(folder, worktree), NODE_LOCKFILES) ?? 'npm';
  const script = (name: string) => {
    const body = scripts[name];
    if (typeof body !== 'string' || body.includes('no test specified')) return undefined;
    return `${packageManager} ${name === 'test' && packageManager !== 'bun' ? '' : 'run '}${name}`;
  };
  const language = has(folder, 'tsconfig.json') ? 'Node, TypeScript' : 'Node';
  const isWorkspace = workspaces !== undefined || has(folder, 'pnpm-workspace.yaml');
  return {
    language,
    packageManager,
    test: script('test'),
    lint: script('lint'),
    typecheck: script('typecheck') ?? script('type-check'),
    build: script('build'),
    isWorkspace,
    libraries: Object.keys(dependencies),
  };
}

function goStack(folder: string): Stack | undefined {
  if (!has(folder, 'go.mod')) return undefined;
  const libraries = matchesOf(readTextOrEmpty(join(folder, 'go.mod')), /^(?:require)?\s+([\w.]+\.\w+\/\S+) v\S+\s*$/gm);
  return {
    language: 'Go',
    packageManager: 'go',
    test: 'go test ./...',
    lint: 'go vet ./...',
    build: 'go build ./...',
    isWorkspace: has(folder, 'go.work'),
    libraries,
  };
}

function rustStack(folder: string): Stack | undefined {
  if (!has(folder, 'Cargo.toml')) return undefined;
  const manifest = readTextOrEmpty(join(folder, 'Cargo.toml'));
  const libraries = matchesOf(/^\[dependencies\]([^]*?)(^\[|$(?![^]))/m.exec(manifest)?.[1] ?? '', /^([\w-]+)[\s.=]/gm);
  const isWorkspace = /^\[workspace\]/m.test(manifest);
  return {
    language: 'Rust',
    packageManager: 'cargo',
    test: 'cargo test',
    lint: 'cargo clippy',
    build: 'cargo build',
    isWorkspace,
    libraries,
  };
}

function makeStack(folder: string): Stack | undefined {
  const targets = matchesOf(readTextOrEmpty(join(folder, 'Makefile')), /^(test|check|lint)\s*:(?!=)/gm);
  if (targets.length === 0) return undefined;
  const make = (target: string) => (targets.includes(target) ? `make ${target}` : undefined);
  return {
    language: 'Make',
    packageManager: 'make',
    test: make('test') ?? make('check'),
    lint: make('lint'),
    libraries: [],
  };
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

export function describeStack(stack: Stack): string {
  const { language, packageManager, test, lint, typecheck, build, isWorkspace, folder } = stack;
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
