import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer';
import { expect, test } from 'vitest';
import events from '../../src/clients/claude/hookEvents.json';
import { generatedFiles } from '../../scripts/generated.mjs';
import { ROOT } from '../../scripts/sandbox.mjs';
import { estimateTokens } from '../../src/core/usage/tokens';
import { EVENTS } from '../../src/clients/claude/hooks';
import { sandbox } from '../support/sandbox.mjs';

test('the generated docs and settings are current (npm run generate)', async () => {
  for (const [path, text] of Object.entries(await generatedFiles()))
    expect(readFileSync(join(ROOT, path), 'utf8')).toBe(text);
});

test('every hook that the plugin declares is one of our events, and the reverse', () => {
  expect(Object.keys(events).sort()).toEqual(Object.keys(EVENTS).sort());
});

test('the tools and instructions are within their token budgets', async () => {
  const { client } = await sandbox().agent();
  const { tools } = await client.listTools();
  const sizes = tools.map(({ name, description, inputSchema }) =>
    countTokens(JSON.stringify({ name, description, inputSchema })),
  );
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(5000);
  expect(countTokens(client.getInstructions())).toBeLessThan(300);
});

test('a group of tools can be switched off, with its instructions', async () => {
  const box = sandbox();
  await box.ok(['config', 'set', 'toolGroups', 'files,project']);
  const { client } = await box.agent();
  expect(JSON.stringify([await client.listTools(), client.getInstructions()])).not.toContain('oracle_msg');
});

test.each(['src/hub/client.ts', 'docs/tools.md', 'package.json'])(
  'the token estimate for %s is within a fifth of o200k_base',
  (path) => {
    const text = readFileSync(join(ROOT, path), 'utf8');
    expect(Math.abs(estimateTokens(text) / countTokens(text) - 1)).toBeLessThan(0.2);
  },
);

test('only those who have a room load anything of NATS', () => {
  const bundles = readdirSync(join(ROOT, 'dist')).filter((name) => name.endsWith('.js'));
  const holding = (mark) => bundles.filter((name) => readFileSync(join(ROOT, 'dist', name), 'utf8').includes(mark));
  expect([holding('nats.ws'), holding('sqlite3_open')]).toEqual([['nats.js'], ['sqlite.js']]);
});

test("the extension's bundle holds neither sql.js, lunr nor the MCP SDK, and the others' licences are shipped", () => {
  const built = (name) => readFileSync(join(ROOT, 'dist', name), 'utf8');
  const marks = {
    'sqlite.js': 'sqlite3_open',
    'search.js': 'fieldTermFrequencies',
    'mcp.bundle.js': 'notifications/roots/list_changed',
  };
  for (const [bundle, mark] of Object.entries(marks))
    expect([built(bundle).includes(mark), built('extension.js').includes(mark)]).toEqual([true, false]);
  expect(built('THIRD-PARTY-NOTICES.txt')).toMatch(/^lunr [\d.]+ \(MIT\)\n\nCopyright/m);
});
