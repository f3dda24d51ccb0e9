import { chmodSync, copyFileSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { build } from 'esbuild';

const root = import.meta.dirname;
const dist = join(root, 'dist');
const { resolve } = createRequire(import.meta.url);

const options = {
  absWorkingDir: root,
  outdir: dist,
  bundle: true,
  platform: 'node',
  target: 'node20',
  mainFields: ['module', 'main'],
  external: ['vscode'],
  // Names are kept, so that a stack in the log can be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: 'none',
  logLevel: 'warning',
};

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
await Promise.all([
  build({ ...options, entryPoints: { cli: 'src/cli/main.ts' }, banner: { js: '#!/usr/bin/env node' } }),
  build({
    ...options,
    entryPoints: {
      commands: 'src/cli/commands.ts',
      mcp: 'src/mcp/main.ts',
      hub: 'src/hub/main.ts',
      extension: 'src/extension/main.ts',
    },
  }),
]);
chmodSync(join(dist, 'cli.js'), 0o755);
copyFileSync(resolve('sql.js/dist/sql-wasm.wasm'), join(dist, 'sql-wasm.wasm'));
// Setup copies these bundles elsewhere, perhaps below a package.json that says otherwise.
writeFileSync(join(dist, 'package.json'), '{ "type": "commonjs" }\n');
