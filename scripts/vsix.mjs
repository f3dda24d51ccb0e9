import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { ROOT } from './sandbox.mjs';

const HERE = `${process.platform}-${process.arch}`;
const manifest = () => JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** Packages what is in dist/, for one platform since it holds a ripgrep. Gives the file's path. */
export async function packageExtension(target = HERE, folder = ROOT) {
  const { name, version } = manifest();
  const packagePath = join(folder, `${name}-${target}-${version}.vsix`);
  const stage = mkdtempSync(join(tmpdir(), 'oracle-vsix-'));
  try {
    for (const part of ['package.json', '.vscodeignore', 'README.md', 'LICENSE', 'dist', 'media', 'docs', 'hooks']) {
      cpSync(join(ROOT, part), join(stage, part), { recursive: true });
    }
    if (target !== HERE) swapRipgrep(stage, target);
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
    return packagePath;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

/** Puts the ripgrep for `target` in the dist/ of `stage`. */
export function swapRipgrep(stage, target) {
  const platform = target.replace('alpine', 'linux').replace('armhf', 'arm');
  if (!/^(linux|darwin|win32)-(x64|arm64|arm)$/.test(platform))
    throw new Error(`There is no target "${target}". Try linux-x64, darwin-arm64 or win32-x64.`);
  const run = (command, ...args) =>
    execFileSync(command, args, { cwd: stage, encoding: 'utf8', shell: process.platform === 'win32' }).trim();
  run(
    'tar',
    '-xzf',
    run('npm', 'pack', '--silent', `@vscode/ripgrep-${platform}@${manifest().devDependencies['@vscode/ripgrep']}`),
  );
  for (const name of ['rg', 'rg.exe']) rmSync(join(stage, 'dist', name), { force: true });
  const name = platform.startsWith('win32') ? 'rg.exe' : 'rg';
  cpSync(join(stage, 'package', 'bin', name), join(stage, 'dist', name));
  chmodSync(join(stage, 'dist', name), 0o755);
}
