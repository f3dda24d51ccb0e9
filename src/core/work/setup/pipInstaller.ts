// A virtual environment for a Python project that has no lockfile.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'smol-toml';
import type { Environment } from '../../base/environment';
import { ignoreFailure } from '../../base/errors';
import { listFolder } from '../../base/paths';
import { IS_WINDOWS } from '../../base/platform';
import { valueAt } from '../../settings/jsonFile';
import { readTextOrEmpty } from '../../workspace/disk';
import { findProgram } from '../../workspace/programs';

export const REQUIREMENTS_FILE = /(^|\/)([\w.-]*requirements[\w.-]*|requirements\/[\w.-]+)\.txt$/;

/** Of a project's files, extras and groups, those that its tests need. */
const FOR_TESTS = /^(base|common|dev|tests?|testing)$/;
/** These import the project, so they must run in its own environment. Projects often take them for granted. */
const TOOLS = ['pytest', 'mypy', 'pylint'];

export function pipInstaller(folder: string, env: Environment, programs: string[]) {
  const files = findRequirements(folder);
  const manifest = readManifest(join(folder, 'pyproject.toml'));
  const hasSetupScript = existsSync(join(folder, 'setup.py'));
  const isPackage = hasSetupScript || 'project' in manifest || 'build-system' in manifest;
  if (files.length === 0 && !isPackage) return undefined;

  const extras = extrasForTests(folder);
  const others = [
    ...files.flatMap((file) => ['-r', file]),
    ...forTests(valueAt(manifest, ['dependency-groups'])).flatMap((name) => membersOf(manifest, name)),
    ...TOOLS.filter((tool) => programs.includes(tool)),
  ];
  const itself = isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : [];
  const python = !IS_WINDOWS && findProgram('python3', env) ? 'python3' : 'python';
  const declarations = ['pyproject.toml', 'setup.py', 'setup.cfg'].map((name) => readTextOrEmpty(join(folder, name)));
  const needsAny = /dependencies|install_requires|extras_require/.test(
    declarations.join().replace(/^dependencies\s*=\s*\[\s*\]/m, ''),
  );
  return {
    source: files[0] ?? (hasSetupScript ? 'setup.py' : 'pyproject.toml'),
    commands: [
      [python, '-m', 'venv', '.venv'],
      [IS_WINDOWS ? '.venv/Scripts/python' : '.venv/bin/python', '-m', 'pip', 'install', ...others, ...itself],
    ],
    isOptional: others.length === 0 && !needsAny,
  };
}

const forTests = (table: unknown) => Object.keys(table ?? {}).filter((name) => FOR_TESTS.test(name));

export function extrasForTests(folder: string): string[] {
  const declared = forTests(
    valueAt(readManifest(join(folder, 'pyproject.toml')), ['project', 'optional-dependencies']),
  );
  // `setup.py` is a program, so its names can only be guessed. For one that it lacks, pip only warns.
  const older = ['setup.py', 'setup.cfg']
    .map((name) => readTextOrEmpty(join(folder, name)))
    .filter((text) => /extras_require/.test(text));
  return [...new Set([...declared, ...(older.join().match(/\b(dev|tests?|testing)(?=["']?\]?\s*[:=])/g) ?? [])])];
}

/** Such as `requirements.txt`, `dev-requirements.txt` and `requirements/test.txt`. */
function findRequirements(folder: string): string[] {
  const paths = ['', 'requirements/', 'tests/'].flatMap((at) => listFolder(join(folder, at)).map((name) => at + name));
  const purposeOf = (path: string) => path.replace(/[-_./]?requirements[-_./]?|\.?txt$|^tests\//g, '');
  return paths.filter((path) => REQUIREMENTS_FILE.test(path) && FOR_TESTS.test(purposeOf(path) || 'base')).sort();
}

/** What is wrong with one that does not parse is for pip to say. */
function readManifest(path: string): object {
  return ignoreFailure(() => parse(readTextOrEmpty(path))) ?? { project: {} };
}

/** The requirements of a dependency group, which only a recent pip reads by itself. */
function membersOf(manifest: object, group: string, outer: string[] = []): string[] {
  const members = valueAt(manifest, ['dependency-groups', group]);
  if (!Array.isArray(members) || outer.includes(group)) return [];
  return members.flatMap((member) =>
    typeof member === 'string'
      ? [member]
      : membersOf(manifest, String(valueAt(member, ['include-group'])), [...outer, group]),
  );
}
