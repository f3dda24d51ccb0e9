import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { ROOT } from './sandbox.mjs';

/** Packages what is in dist/. Gives the file's path. */
export async function packageExtension() {
  const { name, version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  // It holds a ripgrep, so it is for one platform.
  const target = `${process.platform}-${process.arch}`;
  const packagePath = join(ROOT, `${name}-${target}-${version}.vsix`);
  await createVSIX({
    cwd: ROOT,
    packagePath,
    target,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
  return packagePath;
}
