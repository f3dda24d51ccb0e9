import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { DIST } from '../../../scripts/sandbox.mjs';
import { swapRipgrep } from '../../../scripts/vsix.mjs';
import { provideWindowsNode } from './provideTools.mjs';

export const WINE_PROGRAMS = ['wine', 'wineserver', 'x86_64-w64-mingw32-as', 'x86_64-w64-mingw32-ld', 'micromamba'];

/** Runs the module `script` on Windows's Node, in a Wine prefix that ends with `box`. Gives all that it printed. */
export async function runUnderWine(box, script) {
  const env = {
    ...box.env,
    WINEPREFIX: join(box.root, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree=;mshtml=;winemenubuilder.exe=',
    WINEPATH: 'C:\\node',
    LANG: 'C.UTF-8',
  };
  // Node under Wine cannot use a Linux pipe.
  const log = join(box.root, 'wine.log');
  const run = async (program, ...args) => {
    const output = fs.openSync(log, 'w');
    const [code] = await once(spawn(program, args, { env, cwd: box.root, stdio: ['ignore', output, output] }), 'exit');
    fs.closeSync(output);
    return { code, output: fs.readFileSync(log, 'utf8') };
  };
  const mustRun = async (...command) => {
    const { code, output } = await run(...command);
    if (code !== 0) throw new Error(`${command.join(' ')} exited with ${code}: ${output}`);
    return output;
  };
  // This ends the processes of this prefix alone.
  box.onClose(() => run('wineserver', '-k'));
  await mustRun('wine', 'winecfg', '-v', 'win10');

  const drive = join(env.WINEPREFIX, 'drive_c');
  fs.cpSync(provideWindowsNode(), join(drive, 'node', 'node.exe'));
  fs.cpSync(DIST, join(drive, 'oracle', 'dist'), { recursive: true });
  swapRipgrep(join(drive, 'oracle'), 'win32-x64');

  // Wine 8 lacks a library that ripgrep needs. One that forwards its only function will do.
  const library = join(drive, 'windows', 'system32', 'bcryptprimitives.dll');
  if (!fs.existsSync(library)) {
    const exports = box.write(
      'b.def',
      'LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n',
    );
    await mustRun('x86_64-w64-mingw32-as', '-o', 'empty.o', '/dev/null');
    await mustRun('x86_64-w64-mingw32-ld', '--shared', '-e', '0', '-o', library, 'empty.o', exports);
  }

  await build({
    entryPoints: [script],
    outfile: join(drive, 'oracle', 'suite', 'main.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
    mainFields: ['module', 'main'],
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });
  return mustRun('wine', 'C:\\node\\node.exe', 'C:\\oracle\\suite\\main.mjs');
}
