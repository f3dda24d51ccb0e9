import { execFileSync } from 'node:child_process';
import { chmodSync, cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { MANUAL_NOTE, selfContainedPage } from './extensionPage.mjs';
import { ROOT } from './sandbox.mjs';

const HERE = `${process.platform}-${process.arch}`;
const manifest = () => JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));

/** Packages what is in dist/, for one platform since it holds a ripgrep. Gives the file's path. */
export async function packageExtension({ target = HERE, folder = ROOT, repository, publisher } = {}) {
  const { name, version } = manifest();
  const packagePath = join(folder, `${name}-${target}-${version}.vsix`);
  const stage = mkdtempSync(join(tmpdir(), 'oracle-vsix-'));
  try {
    for (const part of ['package.json', '.vscodeignore', 'README.md', 'LICENSE', 'dist', 'media', 'docs', 'hooks']) {
      cpSync(join(ROOT, part), join(stage, part), { recursive: true });
    }
    if (target !== HERE) swapRipgrep(stage, target);
    const isHosted = stageListing(stage, { repository, publisher });
    await createVSIX({
      cwd: stage,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: isHosted,
    });
    return packagePath;
  } finally {
    rmSync(stage, { recursive: true, force: true });
  }
}

/**
 * Writes the manifest and the extension's page in `stage`. What is not given stays as package.json has it.
 * True if vsce can point the page's pictures and links at the repository.
 */
function stageListing(stage, { repository: url, publisher }) {
  if (url !== undefined && URL.parse(url)?.protocol !== 'https:')
    throw new Error(`--repository must be an https address, and "${url}" is none.`);
  const listed = { ...manifest(), ...(url && { repository: { type: 'git', url } }), ...(publisher && { publisher }) };
  writeFileSync(join(stage, 'package.json'), `${JSON.stringify(listed, null, 2)}\n`);
  const isHosted = /\b(github|gitlab)\.com[/:]/.test(listed.repository?.url ?? listed.repository ?? '');
  const readme = readFileSync(join(stage, 'README.md'), 'utf8').replace(/^\uFEFF/, '');
  writeFileSync(join(stage, 'manual.md'), readme);
  writeFileSync(join(stage, 'README.md'), MANUAL_NOTE + (isHosted ? readme : selfContainedPage(stage)));
  return isHosted;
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
