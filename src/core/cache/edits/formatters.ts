import { existsSync, readFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import type { Environment } from '../../base/environment';
import { describeError } from '../../base/errors';
import { ancestorsOf, isInside } from '../../base/paths';
import { abbreviate } from '../../base/text';
import { environmentFor, findProgram } from '../../workspace/programs';
import { captureProcess } from '../../workspace/runProcess';

interface Formatter {
  program: string;
  extensions: string;
  /** It is used only where one of these files says that the project does. */
  configuredBy?: string[];
  /** It must read standard input and write standard output, so that the hub stays the only writer. */
  args: (path: string) => string[];
}

const FORMATTERS: Formatter[] = [
  {
    program: 'biome',
    extensions: 'js jsx ts tsx mjs cjs json css',
    configuredBy: ['biome.json', 'biome.jsonc'],
    args: (path) => ['format', `--stdin-file-path=${path}`],
  },
  {
    program: 'prettier',
    extensions: 'js jsx ts tsx mjs cjs json css scss md yaml yml',
    args: (path) => ['--stdin-filepath', path],
  },
  { program: 'ruff', extensions: 'py pyi', args: (path) => ['format', '--stdin-filename', path] },
  { program: 'black', extensions: 'py pyi', args: (path) => ['--quiet', '--stdin-filename', path, '-'] },
  { program: 'gofmt', extensions: 'go', args: () => [] },
  { program: 'rustfmt', extensions: 'rs', args: (path) => ['--edition', rustEditionOf(path)] },
];

const nearest = (path: string, names: string[]) =>
  ancestorsOf(dirname(path))
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter(existsSync);

function rustEditionOf(path: string): string {
  const editions = nearest(path, ['Cargo.toml']).map(
    (manifest) => /^edition\s*=\s*"(\d+)"/m.exec(readFileSync(manifest, 'utf8'))?.[1],
  );
  return editions.find(Boolean) ?? '2021';
}

export type Formatting = { program: string; text: string } | { problem: string };

export async function format(
  path: string,
  text: string,
  options: { env: Environment; worktree: string; timeoutMs: number; signal: AbortSignal },
): Promise<Formatting> {
  const cwd = dirname(path);
  const env = environmentFor(options.env, cwd, options.worktree);
  const installed = FORMATTERS.filter(({ extensions }) => extensions.split(' ').includes(extname(path).slice(1)))
    .filter(({ configuredBy }) => !configuredBy || nearest(path, configuredBy).length > 0)
    .flatMap((formatter) => {
      const command = findProgram(formatter.program, env);
      return command ? [{ ...formatter, command }] : [];
    });
  const chosen = installed.find(({ command }) => isInside(command, options.worktree)) ?? installed[0];
  if (!chosen) return { problem: 'no formatter for it is installed' };

  const { program, command, args } = chosen;
  try {
    const { exitCode, stoppedBy, stdout, stderr } = await captureProcess(command, args(path), {
      ...options,
      cwd,
      env,
      input: text,
      isGuarded: true,
    });
    if (stoppedBy) return { problem: `${program} was stopped (${stoppedBy})` };
    if (exitCode !== 0) return { problem: `${program} failed: ${abbreviate(stderr.trim(), 400)}` };
    return stdout.trim() || !text.trim() ? { program, text: stdout } : { problem: `${program} gave no text` };
  } catch (error) {
    return { problem: `${program} could not be run: ${describeError(error)}` };
  }
}
