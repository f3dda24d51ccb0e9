// The environment for a check in a worktree. The user's own is made for their checkout, and leads there by PATH-like variables
// and by Python's editable installs.

import { existsSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, relative } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../base/environment';
import { Refusal } from '../../base/errors';
import { ancestorsOf, entriesOf, isInside, realPathOf } from '../../base/paths';
import { readHead } from '../../base/readLines';
import type { Command } from '../../cache/commands/results';
import { checkoutAround, listCheckouts } from '../../workspace/checkouts';
import { withoutGitLocation } from '../../workspace/git';
import { environmentFor, findProgram } from '../../workspace/programs';
import type { Repository } from '../../workspace/repository';
import { captureProcess } from '../../workspace/runProcess';

const SEARCH_PATH = /^(path|[A-Z_]*PATH|RUBYLIB|PERL5LIB|CARGO_TARGET_DIR|BUNDLE_GEMFILE)$/i;
const PROBE_TIMEOUT_MS = 30_000;

/** Prints the folders from which Python imports, but for its own, and the projects that are installed as editable. */
const PROBE = `
import glob, json, os, site, sys, urllib.parse, urllib.request
own = [os.path.realpath(p) + os.sep for p in [sys.prefix, sys.base_prefix, site.getuserbase()]]
paths = [p for p in sys.path if p and not any((os.path.realpath(p) + os.sep).startswith(o) for o in own)]
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        paths += [os.path.dirname(p) for p in getattr(module, "MAPPING", {}).values()]
notes = [json.load(open(f)) for p in sys.path if p for f in glob.glob(os.path.join(glob.escape(p), "*.dist-info", "direct_url.json"))]
editable = [urllib.request.url2pathname(urllib.parse.urlparse(n["url"]).path) for n in notes if n.get("dir_info", {}).get("editable")]
print(json.dumps({"paths": paths, "editable": editable}))`;

const probeSchema = z.object({ paths: z.array(z.string()), editable: z.array(z.string()) });

/** For a path in another checkout, the same path in this one. */
type TwinOf = (path: string) => string | undefined;

async function twinsIn(checkout: Repository): Promise<TwinOf> {
  const checkouts = await listCheckouts(checkout);
  return (given) => {
    const path = isAbsolute(given) ? realPathOf(given) : '';
    const other = checkoutAround(path, checkouts);
    return other && other !== checkout.folder ? join(checkout.folder, relative(other, path)) : undefined;
  };
}

/** The user's virtual environment stays on PATH only for a checkout that has none of its own. */
function withOwnPaths(env: Environment, twinOf: TwinOf, venv?: string): Environment {
  const entries = Object.entries(withoutGitLocation(env)).map(([name, value]): [string, string | undefined] => {
    const point = (entry: string) => {
      const isVenv = /^path$/i.test(name) && existsSync(join(entry, '..', 'pyvenv.cfg'));
      return isVenv ? (venv ? [] : entry) : (twinOf(entry) ?? entry);
    };
    return [name, SEARCH_PATH.test(name) ? value?.split(delimiter).flatMap(point).join(delimiter) : value];
  });
  return { ...Object.fromEntries(entries), ...(venv && { VIRTUAL_ENV: venv }) };
}

export const setupEnvironment = async (checkout: Repository): Promise<Environment> =>
  environmentFor(withOwnPaths(checkout.env, await twinsIn(checkout)), checkout.folder, checkout.folder);

/** Throws where the check would still import another checkout's files. */
export async function checkEnvironment(checkout: Repository, command: Command): Promise<Environment> {
  const twinOf = await twinsIn(checkout);
  const venv = ancestorsOf(command.folder)
    .map((folder) => join(folder, '.venv'))
    .find((folder) => isInside(folder, checkout.folder) && existsSync(folder));
  const env = withOwnPaths(checkout.env, twinOf, venv);
  if (!(await checkout.run(['ls-files', '--cached', '--others', '--exclude-standard', '*.py']))) return env;

  const found = await probePythons(environmentFor(env, command.folder, checkout.folder), command);
  const foreign = [...new Set(found.flatMap(({ paths }) => paths))].filter(twinOf);
  const unreached = [
    ...found
      .flatMap(({ editable }) => editable)
      .filter((root) => twinOf(root) && !foreign.some((path) => isInside(realPathOf(path), realPathOf(root)))),
    ...foreign.flatMap((path) => onlyIn(path, twinOf(path) ?? '')),
  ];
  if (unreached.length > 0)
    throw new Refusal(
      'other_checkout',
      `The check was not run, since Python would import ${unreached[0] ?? ''}, which is in another checkout.`,
      'Give this one a virtual environment of its own, with a set-up command such as: python3 -m venv .venv && .venv/bin/pip install -e .',
    );
  const pointed = [...foreign.map(twinOf), env.PYTHONPATH].filter(Boolean).join(delimiter);
  return pointed ? { ...env, PYTHONPATH: pointed } : env;
}

/** Python's tools name their own interpreter in their first line, and it need not be the one on PATH. */
async function probePythons(env: Environment, { words: [program = ''], folder }: Command) {
  const interpreterOf = (name: string) => {
    const path = findProgram(name, env);
    return path && /^#!(\/\S*python[\d.]*)\s/.exec(readHead(path, 1000).toString())?.[1];
  };
  const pythons = [findProgram('python', env), findProgram('python3', env), ...[program, 'pytest'].map(interpreterOf)];
  const byFolder = new Map(pythons.flatMap((python) => (python ? [[dirname(python), python]] : [])));
  const found = [];
  for (const python of byFolder.values()) {
    // With -c, the checkout's own modules would stand in for those that the probe imports.
    const args = ['-c', `import sys; sys.path[:] = filter(None, sys.path)${PROBE}`];
    const run = await captureProcess(python, args, { cwd: folder, env, timeoutMs: PROBE_TIMEOUT_MS }).catch(
      () => undefined,
    );
    if (run?.exitCode === 0) found.push(probeSchema.parse(JSON.parse(run.stdout.trim().split('\n').at(-1) ?? '')));
  }
  return found;
}

/** The modules that Python would not find in `own`, and so take from `other`. A package with an `__init__.py` is taken whole. */
function onlyIn(other: string, own: string): string[] {
  if (existsSync(join(own, '__init__.py'))) return [];
  return entriesOf(other).flatMap((entry) => {
    const [theirs, ours] = [join(other, entry.name), join(own, entry.name)];
    if (!/^\w+(\.py)?$/.test(entry.name)) return [];
    if (entry.isDirectory() && existsSync(ours))
      return entry.name === 'node_modules' || existsSync(join(ours, 'pyvenv.cfg')) ? [] : onlyIn(theirs, ours);
    const isModule = entry.name.endsWith('.py') || existsSync(join(theirs, '__init__.py'));
    return isModule && !existsSync(ours) ? [theirs] : [];
  });
}
