// Where a change alters what the checks do, so that their pass says less than it seems to.

import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { decodeText } from '../base/decode';
import { ignoreFailure } from '../base/errors';
import { slashPath } from '../base/paths';
import type { Change, CheckChange } from '../bus/tasks/work';
import { withoutLauncher } from '../cache/commands/commandKinds';
import type { Command } from '../cache/commands/results';
import { isJsonObject, parseJsonText } from '../settings/jsonFile';
import { mapBlobs } from '../workspace/objects';
import type { Repository } from '../workspace/repository';
import { listChanges, pathsOf } from './change';
import type { WorkContext } from './context';
import { REVIEW_INSTRUCTIONS } from './instructions';
import { isTestFile, matching } from './testFiles';

const MAX_FILE_BYTES = 4 * 2 ** 20;
const MAX_LISTED = 100;

export const isCiFile = matching(
  '.github/workflows .github/actions .gitlab-ci.yml .circleci .buildkite .travis.yml azure-pipelines.yml bitbucket-pipelines.yml Jenkinsfile /.ci',
);

const BY_NAME: [CheckChange['kind'], (path: string) => boolean][] = [
  ['ci', isCiFile],
  [
    'hook',
    matching(
      '.husky .githooks .pre-commit-config.yaml *lefthook*.yml .lintstagedrc* lint-staged.config.* .simple-git-hooks*',
    ),
  ],
  [
    'script',
    matching(
      'Makefile GNUmakefile *.mk justfile .justfile Taskfile.y*ml Rakefile noxfile.py tox.ini build.rs build.gradle* gradlew mvnw',
    ),
  ],
  [
    'configuration',
    matching(`
      jest.config.* jest.setup.* vitest.config.* vitest.workspace.* vitest.setup.* vite.config.* setupTests.* playwright.config.*
      cypress.config.* karma.conf.* ava.config.* .mocharc* .taprc .nycrc* .c8rc* babel.config.* .babelrc* tsconfig*.json
      eslint.config.* .eslintrc* .eslintignore .oxlintrc* biome.json* .stylelintrc* .prettierrc* .prettierignore prettier.config.*
      deno.json* bunfig.toml .npmrc .yarnrc* pnpm-workspace.yaml turbo.json nx.json
      pytest.ini .pytest.ini pytest.toml conftest.py sitecustomize.py setup.cfg .coveragerc ruff.toml .ruff.toml mypy.ini .mypy.ini
      .flake8 .pylintrc pyrightconfig.json .golangci.* go.work **/.cargo/config* clippy.toml nextest.toml
      .rspec .rubocop.yml phpunit.xml* pom.xml .gitattributes .gitmodules .worktreeinclude`),
  ],
];

/** Of a manifest, what has no say in how a check runs. */
const PLAIN_FIELDS =
  /^(name|version|description|keywords|authors?|contributors|licen[cs]e|homepage|repository|bugs|funding|private|files|main|module|browser|types|typings|exports|bin|engines|publishConfig|sideEffects|project|package|dependency-groups|(\w*|dev-|build-)[dD]ependencies(Meta)?)$/;

/** The start of a test, and the ways to keep one from running or from counting. */
const TEST =
  /(?<![\w.])(?:it|test|specify)(?:\.\w+)*\s*[('"`]|\bdef test|\bfunc Test|#\[(?:\w+::)?test\b|@Test\b|\[(?:Fact|Theory|Test)\b/g;
const SKIP =
  /\b(?:it|test|describe|suite|context|t|this)(?:\.\w+)*\.(?:skip\w*|only|todo|fixme|fails|failing|runIf)\b|(?<![\w.])[xf](?:it|describe)\s*\(|\bxtest\s*\(|\b(?:skip|only|todo)\s*:\s*(?!false)|\bpytest\.(?:mark\.)?(?:skip|xfail|importorskip)|@(?:unittest\.)?(?:skip|expectedFailure)|\.skipTest\(|\bSkipTest\b|\b__test__\s*=\s*False|\bt\.Skip|\/\/go:build ignore|#\[ignore|@(?:Disabled|Ignore)\b|\b(?:process|sys|os|pytest)\._?[eE]xit\(0?\)/g;
const COMMENTS = /^\s*(?:\/\/(?!go:)|#(?!\[)).*$|^\s*\/\*[^]*?(?:\*\/|$(?![^]))/gm;

export async function findCheckChanges(
  { footprint }: WorkContext,
  repository: Repository,
  { base, tree }: Change,
  checks: Command[],
): Promise<CheckChange[]> {
  const files = await listChanges(repository, base, tree);
  const byName: typeof BY_NAME = [
    ['agents', matching([...footprint.projectSettings, ...REVIEW_INSTRUCTIONS])],
    ...BY_NAME,
  ];
  const named = await findNamedFiles(repository, base, checks);
  const hooks = (await repository.ask(['config', 'core.hooksPath']))?.replace(/^\.\/|\/$/g, '');

  const toRead = files.filter((file) =>
    pathsOf(file).some((path) => isTestFile(path) || /(^|\/)package\.json$|\.(toml|rs)$/.test(path)),
  );
  const names = toRead.flatMap(({ path, oldPath = path }) => [`${base}:${oldPath}`, `${tree}:${path}`]);
  const summaries = await mapBlobs(repository, names, MAX_FILE_BYTES, (bytes, index) =>
    summarise(names[index] ?? '', decodeText(bytes)),
  );
  const versions = new Map(toRead.map((file, index) => [file, summaries.slice(2 * index, 2 * index + 2)]));

  const found = files.flatMap((file): CheckChange[] => {
    const { path, oldPath = path, status } = file;
    const [before, after] = versions.get(file) ?? [];
    const kinds: [CheckChange['kind'] | undefined, unknown][] = [
      [byName.find(([, matches]) => pathsOf(file).some(matches))?.[0], true],
      ['hook', hooks && path.startsWith(`${hooks}/`)],
      ['script', (named.has(oldPath) && !before?.tests) || (before && before.scripts !== after?.scripts)],
      ['configuration', before && before.settings !== after?.settings],
      ['testDeleted', (before?.tests ?? 0) > (after?.tests ?? 0) && (after?.skips ?? 0) <= (before?.skips ?? 0)],
      [
        'testDeleted',
        status === 'deleted'
          ? isTestFile(path)
          : status === 'renamed' && before?.tests && !keepsKindOfName(oldPath, path),
      ],
      ['testSkipped', (after?.skips ?? 0) > (before?.skips ?? 0)],
    ];
    const kind = kinds.find(([name, applies]) => name && applies)?.[0];
    return kind ? [{ path: kind === 'testDeleted' ? oldPath : path, kind }] : [];
  });
  return found.slice(0, MAX_LISTED);
}

/** Runners find tests by their names, so `a.test.js` is no longer run as `a.js` or `a.test.js.off`. */
function keepsKindOfName(oldPath: string, path: string): boolean {
  const isNamedAsTest = (each: string) => isTestFile(posix.basename(each));
  return (
    posix.extname(oldPath) === posix.extname(path) && isTestFile(path) && isNamedAsTest(oldPath) === isNamedAsTest(path)
  );
}

function summarise(name: string, text: string) {
  const code = text.replace(COMMENTS, '');
  const { scripts, ...fields } = /\.(json|toml)$/.test(name) ? readManifest(name, text) : {};
  const settings = Object.entries(fields).filter(([field]) => !PLAIN_FIELDS.test(field));
  const isManifest = /[:/](package\.json|pyproject\.toml|Cargo\.toml)$/.test(name);
  return {
    tests: code.match(TEST)?.length ?? 0,
    skips: code.match(SKIP)?.length ?? 0,
    scripts: isManifest ? JSON.stringify(scripts) : undefined,
    // Poetry and Cargo have tables of dependencies further in.
    settings: isManifest
      ? JSON.stringify(settings, (key, value: unknown) => (/dependencies$|^version$/.test(key) ? undefined : value))
      : undefined,
  };
}

function readManifest(name: string, text: string): Record<string, unknown> {
  return ignoreFailure(() => (name.endsWith('.json') ? parseJsonText(text).value : parseToml(text))) ?? { text };
}

/** The files that a check names, itself or in the scripts and recipes through which it runs. */
async function findNamedFiles(repository: Repository, base: string, checks: Command[]): Promise<Set<string>> {
  const readTexts = (names: string[]) => mapBlobs(repository, names, MAX_FILE_BYTES, (bytes) => decodeText(bytes));
  const named = new Set<string>();
  for (const { words, folder } of checks) {
    const at = slashPath(repository.folder, folder);
    const names = ['package.json', 'Makefile', 'justfile'].map((name) => `${base}:${posix.join(at, name)}`);
    const [manifest = '', ...recipes] = await readTexts(names);
    const { scripts } = readManifest('package.json', manifest);
    const lines = [withoutLauncher(words).join(' '), ...(/^(make|just)$/.test(words[0] ?? '') ? recipes : [])];
    const waiting = new Map(isJsonObject(scripts) ? Object.entries(scripts) : []);
    for (const line of lines)
      for (const word of line?.split(/[\s"'=;&|()]+/) ?? []) {
        const path = posix.join(at, word);
        if (/\.(ba)?sh$/.test(path) && !named.has(path)) lines.push(...(await readTexts([`${base}:${path}`])));
        named.add(path);
        for (const name of [word, `pre${word}`, `post${word}`]) {
          if (waiting.has(name)) lines.push(String(waiting.get(name)));
          waiting.delete(name);
        }
      }
  }
  return named;
}
