import { createHash } from 'node:crypto';
import { chmodSync, copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { rgPath } from '@vscode/ripgrep';
import { build } from 'esbuild';
import { noticesFor } from './scripts/notices.mjs';

const root = import.meta.dirname;
const dist = join(root, 'dist');
const { resolve } = createRequire(import.meta.url);

// Those that src/core/cache/outline/languages.ts names.
const GRAMMARS = ['typescript', 'tsx', 'javascript', 'python', 'go', 'rust', 'java', 'cpp', 'c-sharp', 'ruby'];

const options = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  // ws runs without its two native helpers.
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  // Names are kept, so that a stack in the log can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'warning',
  metafile: true,
};

/** A program whose start-up time matters: src/loader.ts under its name, with a bundle and that bundle's bytecode. */
async function buildPrecompiled(name, entry) {
  // With no import(), which a script run from bytecode cannot serve.
  const { outputFiles, metafile } = await build({
    ...options,
    entryPoints: [entry],
    write: false,
    supported: { 'dynamic-import': false },
  });
  // esbuild escapes all but regular expressions, and one byte per character is what the loader reads.
  const code = outputFiles[0].text.replace(
    /[^\0-\x7f]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const digest = `// ${createHash('sha256').update(code).digest('hex').slice(0, 29)}`;
  const source = `${digest}\n(function (require, module, exports, __filename, __dirname) {${code}\n})`;
  setFlagsFromString('--no-lazy');
  const script = new Script(source);
  setFlagsFromString('--lazy');
  writeFileSync(join(dist, `${name}.bundle.js`), source);
  writeFileSync(join(dist, `${name}.bytecode`), Buffer.concat([Buffer.from(digest), script.createCachedData()]));
  await build({ ...options, entryPoints: { [name]: 'src/loader.ts' }, banner: { js: '#!/usr/bin/env node' } });
  chmodSync(join(dist, `${name}.js`), 0o755);
  return { metafile };
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const builds = await Promise.all([
  buildPrecompiled('cli', 'src/cli/main.ts'),
  buildPrecompiled('mcp', 'src/mcp/main.ts'),
  build({
    ...options,
    entryPoints: {
      commands: 'src/cli/commands.ts',
      hub: 'src/hub/main.ts',
      uninstall: 'src/cli/uninstall.ts',
      advisers: 'src/mcp/advisers.ts',
      host: 'src/core/bus/roomHost/daemon.ts',
      nats: 'src/nats/main.ts',
      search: 'src/core/cache/search/searchWorker.ts',
      extension: 'src/extension/main.ts',
    },
  }),
]);
copyFileSync(resolve('sql.js/dist/sql-wasm.wasm'), join(dist, 'sql-wasm.wasm'));
copyFileSync(rgPath, join(dist, basename(rgPath)));
mkdirSync(join(dist, 'grammars'));
for (const name of [
  'tree-sitter.js',
  'tree-sitter.wasm',
  ...GRAMMARS.map((grammar) => `tree-sitter-${grammar}.wasm`),
]) {
  copyFileSync(resolve(`@vscode/tree-sitter-wasm/wasm/${name}`), join(dist, 'grammars', name));
}
// Setup copies these bundles elsewhere, perhaps below a package.json that says otherwise.
const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));
writeFileSync(join(dist, 'package.json'), `${JSON.stringify({ type: 'commonjs', version })}\n`);

const sources = [
  ...builds.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
  ...['ripgrep', 'tree-sitter-wasm'].map((name) => `node_modules/@vscode/${name}/`),
];
writeFileSync(join(dist, 'THIRD-PARTY-NOTICES.txt'), noticesFor(root, sources));
