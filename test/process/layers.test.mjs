import { join } from 'node:path';
import { ESLint } from 'eslint';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import config from '../../eslint.config.mjs';
import { sandbox } from '../support/sandbox.mjs';

/** Runs the import rules of `npm run lint` on a source tree in which each file imports one thing. */
function lintImports(imports) {
  const box = sandbox();
  for (const [file, line] of Object.entries(imports)) box.write(`src/${file}`, `${line}\nexport type T = 1;\n`);
  const program = join(ROOT, 'node_modules/dependency-cruiser/bin/dependency-cruise.mjs');
  return box.run(process.execPath, [program, '--config', join(ROOT, '.dependency-cruiser.mjs'), 'src']);
}

const from = (path) => `import type { T as U } from '${path}';`;

test('an import that points down passes the lint', async () => {
  expect(await lintImports({ 'core/bus/a.ts': from('../base/b'), 'core/base/b.ts': '' })).toMatchObject({ code: 0 });
});

test.each([
  ['points up', 'imports-point-down', { 'core/base/a.ts': from('../bus/b'), 'core/bus/b.ts': '' }],
  ['points sideways', 'imports-point-down', { 'cli/a.ts': from('../mcp/b'), 'mcp/b.ts': '' }],
  ['closes a circle', 'no-circle', { 'hub/a.ts': from('./b'), 'hub/b.ts': from('./a') }],
  ['takes the editor into the core', 'package-has-one-home', { 'core/bus/a.ts': from('vscode') }],
  ['lies in no layer', 'in-a-layer', { 'core/misc/a.ts': from('../base/b'), 'core/base/b.ts': '' }],
])('an import that %s fails the lint', async (_, rule, imports) => {
  expect(await lintImports(imports)).toMatchObject({ code: 1, stdout: expect.stringContaining(`error ${rule}:`) });
});

test('a client that is named in the core fails the lint', async () => {
  const overrideConfig = config.filter(({ plugins }) => plugins?.layers);
  const eslint = new ESLint({
    cwd: ROOT,
    overrideConfigFile: true,
    overrideConfig: [{ files: ['**/*.ts'] }, ...overrideConfig],
  });
  const [{ messages }] = await eslint.lintText('// For Claude Code.', { filePath: 'src/core/base/a.ts' });
  expect(messages).toMatchObject([{ ruleId: 'layers/no-client-names' }]);
});
