import { existsSync } from 'node:fs';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../base/environment';
import { ancestorsOf, realPathOf } from '../../base/paths';
import { readHead } from '../../base/readLines';
import { readTextOrEmpty } from '../../workspace/disk';
import { findProgram } from '../../workspace/programs';
import { captureProcess } from '../../workspace/runProcess';
import type { Command } from './results';

/** What runs a command, beyond the worktree. */
export interface Toolchain {
  /** Programs, and the folders of their packages. */
  paths: string[];
  /** The PATH, any of whose programs a test may call. */
  searchPath: string;
  /** What compilers and interpreters say of themselves. A version manager's shim looks the same for every version. */
  versions: string;
}

const ASK_TIMEOUT_MS = 10_000;
const MAX_SHEBANG_BYTES = 512;

/** Prints itself, its packages' folders, and the sources of those that are installed as editable. */
const PYTHON_SCRIPT = `
import sys
sys.path[:] = filter(None, sys.path)
import glob, json, os, site, urllib.parse
standard = os.path.dirname(os.__file__)
paths = [p for p in sys.path + [site.getusersitepackages()] if p != standard and not p.endswith("lib-dynload")]
for record in [r for p in paths for r in glob.glob(os.path.join(glob.escape(p), "*.dist-info", "direct_url.json"))]:
    source = json.load(open(record))
    if source.get("dir_info", {}).get("editable"):
        path = urllib.parse.unquote(urllib.parse.urlparse(source["url"]).path)
        paths.append(path.lstrip("/") if os.name == "nt" else path)
print(json.dumps([os.path.abspath(p) for p in [sys.executable] + paths]))
`;

/** It starts the project's own interpreter, so it is only for a command that is about to be run. Throws if one does not answer. */
export async function findToolchain({ words, folder }: Command, program: string, env: Environment): Promise<Toolchain> {
  async function ask([name = '', ...args]: string[]): Promise<string | undefined> {
    const path = findProgram(name, env);
    const answer = path && (await captureProcess(path, args, { cwd: folder, env, timeoutMs: ASK_TIMEOUT_MS }));
    if (answer && (answer.exitCode !== 0 || answer.stoppedBy)) throw new Error(`${name} did not say what it is.`);
    return answer ? answer.stdout : undefined;
  }

  const nearby = (name: string) => ancestorsOf(folder).some((at) => existsSync(join(at, name)));
  const python = pythonOf(words, folder, program, env);
  const [packages, ...versions] = await Promise.all([
    python && ask([...python, '-B', '-c', PYTHON_SCRIPT]),
    nearby('Cargo.toml') && ask(['rustc', '-vV']),
    nearby('go.mod') && ask(['go', 'env', 'GOVERSION', 'GOFLAGS', 'GOOS', 'GOARCH', 'CGO_ENABLED']),
  ]);
  const programs = [program, findProgram('node', env) ?? []].flat();
  const paths = [
    ...programs,
    ...programs.flatMap((path) => /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(realPathOf(path))?.[0] ?? []),
    ...(env.NODE_PATH?.split(delimiter).filter(Boolean) ?? []).map((path) => resolve(folder, path)),
    ...(packages ? z.array(z.string()).parse(JSON.parse(packages.trimEnd().split('\n').at(-1) ?? '')) : []),
  ];
  const searchPath = env.PATH ?? env.Path ?? '';
  return { paths: [...new Set(paths.map(realPathOf))], searchPath, versions: versions.filter(Boolean).join('\n') };
}

/** The command that starts the Python which this one uses, if it may use any. */
function pythonOf(words: string[], folder: string, program: string, env: Environment): string[] | undefined {
  if (/^python[\d.]*(\.exe)?$/.test(basename(program))) return [program];
  if (/^(uv|poetry|pipenv|pdm) run /.test(words.join(' '))) return [program, 'run', 'python'];
  const shebang = /^#!\s*(?:\S*\/env\s+)?(\S*python[\d.]*)\s/.exec(
    readHead(program, MAX_SHEBANG_BYTES).toString(),
  )?.[1];
  if (shebang) return [shebang];
  const mentionsPython = (name: string) => /\b(python[\d.]*|pytest)\b/.test(readTextOrEmpty(join(folder, name)));
  const mayUsePython =
    /^(pytest|mypy|pyright|pylint|flake8|black)$/.test(words[0] ?? '') ||
    ['pyproject.toml', 'setup.py', 'requirements.txt'].some((name) => existsSync(join(folder, name))) ||
    ['package.json', 'Makefile', 'justfile'].some(mentionsPython);
  const names = [join(dirname(program), 'python'), 'python3', 'python'];
  const name = mayUsePython && names.find((candidate) => findProgram(candidate, env));
  return name ? [name] : undefined;
}
