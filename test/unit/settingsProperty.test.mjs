import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { installPlugin, removePlugin } from '../../src/clients/claude/setup/install';
import { pluginFolder } from '../../src/clients/claude/setup/pluginFolder';
import { clientNamed, CLIENTS } from '../../src/clients/clients';
import { ClientConnection } from '../../src/clients/setup/connection';
import { formatOf } from '../../src/core/settings/formats';
import { findStateFolder } from '../../src/core/storage/stateFolder';
import { applyChanges, undoChanges } from '../../src/core/usage/advice/appliedChanges';

// Copying the bundles and finding Node for each of some hundred set-ups would take minutes, and changes no setting.
vi.mock('../../src/clients/runtime', async (original) => ({
  ...(await original()),
  runtimeFiles: () => [],
  serverCommand: (folder) => ({ command: 'node', args: [join(folder, 'mcp.js')], env: {} }),
}));

const pick = fc.constantFrom;

/** JSON as people save it. `shape` has the members that an object may have, or the items that a list may. */
function jsonText(shape, lineBreak, depth = 1) {
  if (typeof shape === 'string') return fc.constant(shape);
  const line = lineBreak + '  '.repeat(depth);
  const gap = pick('', ' ', line, line, ` // see a, {b}${line}`, ' /* c */ ');
  const [open, close] = Array.isArray(shape) ? '[]' : '{}';
  const member = ([key, inner]) =>
    fc
      .tuple(gap, jsonText(inner, lineBreak, depth + 1), pick('', '', '', ' ', ' /* d */'))
      .map(([before, value, after]) => `${before}${open === '{' ? `"${key}": ` : ''}${value}${after}`);
  return fc
    .shuffledSubarray(Object.entries(shape))
    .chain((entries) => fc.tuple(fc.tuple(...entries.map(member)), pick('', '', ','), gap))
    .map(([members, comma, end]) => `${open}${members.join(',')}${members.length > 0 ? comma : ''}${end}${close}`);
}

const jsonFile = (shape) =>
  fc.oneof(
    pick(undefined, '', '\n', '// nothing {yet}', '\uFEFF'),
    ...['\n', '\r\n'].map((lineBreak) => ({
      weight: 2,
      arbitrary: fc
        .tuple(pick('', '\uFEFF'), jsonText(shape, lineBreak), pick('', lineBreak))
        .map((parts) => parts.join('')),
    })),
  );

const TABLES = [
  '[mcp_servers.other]\nurl = "http://localhost" # mine',
  '[mcp_servers.oracle]\n# theirs\nargs = [\n  "old",\n]',
  '[mcp_servers."oracle".env]\nK = "v"',
  '# About b.\n[b]',
];
const tomlFile = fc
  .tuple(pick('', '\uFEFF'), fc.subarray(TABLES), pick('\n', '\n\n'), pick('', '\n', '\n\n'), pick('\n', '\r\n'))
  .map(([bom, tables, gap, end, lineBreak]) => (bom + tables.join(gap) + end).replaceAll('\n', lineBreak));

const servers = { other: '{"url": "http://localhost"}', oracle: '{ "command": "theirs" }' };
const groups = ['{"hooks": []}', '{"hooks": [{"command": "mine"}]}'];
const FILES = {
  'claude-code': {
    '.claude/settings.json': jsonFile({
      permissions: { allow: ['"Read"', '"mcp__plugin_oracle_hub__oracle_claim"'], deny: ['"Read(//etc/**)"'] },
      env: { A: '"1"' },
      window: '9e5',
    }),
  },
  gemini: {
    '.gemini/settings.json': jsonFile({
      mcpServers: servers,
      hooks: { AfterTool: groups },
      tools: { allowed: ['"glob"', '"mcp_oracle_oracle_claim"'] },
    }),
  },
  opencode: {
    'opencode.json': jsonFile({
      mcp: servers,
      plugin: ['"file:///mine.js"'],
      permission: { oracle_oracle_claim: '"allow"', oracle_oracle_msg_send: '"ask"', '*': '"ask"' },
    }),
  },
  cursor: {
    '.cursor/hooks.json': jsonFile({ version: '1', hooks: { stop: ['{"command": "mine"}'] } }),
    '.cursor/permissions.json': jsonFile({ mcpAllowlist: ['"oracle:oracle_claim"'] }),
  },
  codex: {
    '.codex/hooks.json': jsonFile({ hooks: { Stop: groups } }),
    '.codex/config.toml': fc.option(tomlFile, { nil: undefined }),
  },
};

/** They share holders with each other and with set-up, and two of them a key. */
const CHANGES = {
  window: [
    ['set', ['window'], 250_000],
    ['set', ['models', 'a', 'window'], 1],
  ],
  coldPrompt: [
    ['set', ['window'], 300_000],
    ['set', ['models', 'b', 'window'], 2],
  ],
  cacheLifetime: [
    ['set', ['env', 'A'], '2'],
    ['add', ['tools', 'allowed'], 'ls'],
  ],
  opening: [
    ['add', ['permissions', 'deny'], 'Workflow'],
    ['set', ['env', 'B'], '1'],
  ],
};
const IDS = Object.keys(CHANGES);

const step = fc.oneof(
  fc.record({ setUp: fc.record({ allowBus: pick(true, true, false, undefined), tools: pick(undefined, ['bus']) }) }),
  fc.record({ apply: pick(...IDS) }),
  fc.record({ undo: pick('setup', ...IDS) }),
);

function play(root, client, files, steps) {
  const project = join(root, 'shop');
  const env = {
    ORACLE_HOME_DIR: join(root, 'state'),
    CLAUDE_CONFIG_DIR: join(project, '.claude'),
    XDG_CONFIG_HOME: root,
  };
  const { tuned } = findStateFolder(env);
  const paths = Object.keys(files).map((name) => join(project, name));
  fs.mkdirSync(project);
  for (const [index, text] of Object.values(files).entries()) {
    if (text === undefined) continue;
    fs.mkdirSync(dirname(paths[index]), { recursive: true });
    fs.writeFileSync(paths[index], text);
  }
  const connection = () => new ClientConnection(clientNamed(CLIENTS, client), { env, project });
  const isClaude = client === 'claude-code';
  const texts = () => paths.map((path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : undefined));
  for (const { setUp, apply, undo } of steps) {
    const edits = CHANGES[apply]?.map(([action, path, value]) => ({ file: paths[0], action, path, value }));
    if (apply) applyChanges(tuned, [{ id: apply, edits }], new Date());
    else if (setUp && isClaude) installPlugin(pluginFolder(env), env, setUp);
    else if (setUp) connection().connect({ ...setUp, force: true });
    else if (undo !== 'setup') undoChanges(tuned, [undo]);
    else if (isClaude) removePlugin(pluginFolder(env));
    else connection().disconnect();
    for (const [index, text] of texts().entries()) formatOf(paths[index]).parse(text?.replace(/^\uFEFF/, '') ?? '');
  }
  return { texts: texts(), hasRecord: fs.existsSync(tuned) };
}

test.each(Object.keys(FILES))(
  'set-up for %s, tuning and their undoing, in any order, give back the same bytes',
  (client) => {
    const ending = fc.shuffledSubarray(
      ['setup', ...IDS].map((undo) => ({ undo })),
      { minLength: IDS.length + 1 },
    );
    const property = fc.property(
      fc.record(FILES[client]),
      fc.array(step, { minLength: 2, maxLength: 8 }),
      ending,
      (files, steps, last) => {
        const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'oracle-')));
        try {
          expect(play(root, client, files, [...steps, ...last])).toEqual({
            texts: Object.values(files),
            hasRecord: false,
          });
        } finally {
          fs.rmSync(root, { recursive: true });
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: Number(process.env.ORACLE_PROPERTY_RUNS ?? 40) });
  },
);
