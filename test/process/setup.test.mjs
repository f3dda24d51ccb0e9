import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DIST } from '../../scripts/sandbox.mjs';
import { parseJsonText } from '../../src/core/settings/jsonFile';
import { expectFailure, sandbox } from '../support/sandbox.mjs';

const SETUP = ['setup-mcp', '--client', 'claude-code'];
const SETTINGS = '../home/.claude/settings.json';
const PLUGIN = '../home/.claude/skills/oracle';

/** Every name under the home folder, with each file's content or, if asked, its identity on disk. */
const tree = (box, byInode) =>
  Object.fromEntries(
    fs.readdirSync(box.home, { recursive: true }).map((name) => {
      const stats = fs.statSync(join(box.home, name));
      return [
        name,
        stats.isFile() && (byInode ? `${stats.ino} ${stats.mtimeMs}` : fs.readFileSync(join(box.home, name), 'latin1')),
      ];
    }),
  );

test('--print writes nothing, a second run changes nothing, and with no flag the settings are left alone', async () => {
  const box = sandbox();
  expect(await box.ok([...SETUP, '--print'])).toContain('"mcp_tool"');
  expect(tree(box)).toEqual({});
  await box.ok(SETUP);
  const first = tree(box, true);
  expect(await box.ok(SETUP)).toContain('Nothing was changed');
  expect(tree(box, true)).toEqual(first);
  expect(fs.existsSync(box.path(SETTINGS))).toBe(false);
});

test.each([
  ['no settings', undefined],
  ['an empty file', ''],
  ['only a comment', '// nothing yet'],
  ['an empty object', '{}'],
  ['an empty list', '{"permissions":{"allow":[]}}'],
  [
    'comments, tabs, CRLF and a BOM',
    '\uFEFF{\r\n\t// mine\r\n\t"permissions": {\r\n\t\t"deny": ["Bash(rm *)"], /* too */\r\n\t}\r\n}',
  ],
  [
    'a rule of ours that the user added',
    '{\n    "permissions": {\n        "allow": [\n            "mcp__plugin_oracle_hub__oracle_msg_send"\n        ]\n    }\n}\n',
  ],
])('with %s, the bus tools are allowed and --remove leaves no trace', async (_, settings) => {
  const box = sandbox();
  if (settings !== undefined) box.write(SETTINGS, settings);
  const before = tree(box);
  await box.ok([...SETUP, '--allow-bus']);
  const { value, cause } = parseJsonText(box.read(SETTINGS));
  expect(cause).toBe('');
  expect(value.permissions.deny).toEqual(parseJsonText(settings ?? '').value.permissions?.deny);
  expect(value.permissions.allow).toContain('mcp__plugin_oracle_hub__oracle_msg_inbox');
  expect(value.permissions.allow.filter((rule) => !/__oracle_(msg|claim|task|coordination)/.test(rule))).toEqual([]);
  expect(value.permissions.allow.filter((rule) => /checklist|submit/.test(rule))).toEqual([]);
  await box.ok([...SETUP, '--remove']);
  expect(tree(box)).toEqual(before);
});

test('what the user added since setup survives --remove', async () => {
  const box = sandbox();
  await box.ok([...SETUP, '--allow-bus']);
  const settings = JSON.parse(box.read(SETTINGS));
  settings.permissions.allow.push('Bash(ls)');
  box.write(SETTINGS, JSON.stringify(settings, null, 2));
  await box.ok([...SETUP, '--remove']);
  expect(JSON.parse(box.read(SETTINGS))).toEqual({ permissions: { allow: ['Bash(ls)'] } });
});

test("broken settings and a skill of the user's are refused, and nothing is written", async () => {
  const box = sandbox();
  box.write(SETTINGS, '{\n"a": }');
  box.write(`${PLUGIN}/SKILL.md`, 'mine');
  const before = tree(box);
  await expectFailure(
    box.oracle([...SETUP, '--allow-bus']),
    /settings.json is not valid JSON: ValueExpected on line 2/,
  );
  await expectFailure(box.oracle(SETUP), /was not made by Agent Oracle/);
  await box.ok([...SETUP, '--remove']);
  expect(tree(box)).toEqual(before);
});

test('refresh renews an installed plugin but never goes back, and uninstalling leaves one that a shell set up', async () => {
  const box = sandbox();
  await box.ok(['refresh']);
  expect(tree(box)).toEqual({});
  await box.ok(SETUP);
  const afterRefreshFrom = async (version) => {
    box.write(`${PLUGIN}/agent-oracle.json`, JSON.stringify({ version }));
    box.write(`${PLUGIN}/runtime/hub.js`, version);
    await box.ok(['refresh']);
    return box.read(`${PLUGIN}/runtime/hub.js`) === version ? 'kept' : 'renewed';
  };
  expect(await afterRefreshFrom('0.0.1')).toBe('renewed');
  expect(await afterRefreshFrom('99.0.0')).toBe('kept');
  expect((await box.run(process.execPath, [join(DIST, 'uninstall.js')])).code).toBe(0);
  expect(fs.existsSync(box.path(PLUGIN))).toBe(true);
});

describe('doctor', () => {
  test('passes, though the copy that ran setup is gone, and leaves nothing on the bus', async () => {
    const box = sandbox();
    const dist = join(box.root, 'old-extension');
    fs.cpSync(DIST, dist, { recursive: true });
    await box.ok(SETUP, { dist });
    fs.rmSync(dist, { recursive: true });
    const findings = await box.json(['doctor']);
    expect(findings.map(({ check, status }) => `${check} ${status}`)).toEqual(
      ['Hub', 'Plugin', 'Claude Code settings', 'Server', 'Hooks', 'ripgrep', 'Bus'].map((check) => `${check} ok`),
    );
    expect(await box.json(['msg', 'inbox', '-a', 'patient'])).toEqual([]);
  });

  test.each([
    ['no plugin', (box) => box.ok([...SETUP, '--remove']), /fail Plugin: It is not installed.*\n.*setup-mcp/],
    [
      'a broken server',
      (box) => box.write(`${PLUGIN}/runtime/mcp.js`, 'broken('),
      /fail Server: SyntaxError.*\n.*setup-mcp/,
    ],
    [
      'a ripgrep that dies',
      (box) => box.write(`${PLUGIN}/runtime/rg`, '#!/bin/sh\nkill -9 $$'),
      /fail ripgrep: .*exit code 137/,
    ],
    ['a broken hub', (box) => box.write(`${PLUGIN}/runtime/hub.js`, 'broken('), /fail Bus: The hub could not start/],
    [
      'a broken hook',
      (box) => box.write(`${PLUGIN}/hooks/hooks.json`, '{"hooks":{}}'),
      /fail Plugin: hooks.hooks.json is not as/,
    ],
    [
      'hooks switched off',
      (box) => box.write(SETTINGS, '{"disableAllHooks":true}'),
      /fail Claude Code settings: disableAllHooks/,
    ],
  ])('names %s', async (_, spoil, pattern) => {
    const box = sandbox();
    await box.ok(SETUP);
    await spoil(box);
    expect(await box.oracle(['doctor'])).toMatchObject({ code: 1, stdout: expect.stringMatching(pattern) });
  });
});

test('config refuses a bad name or value, and keeps the comments in its file', async () => {
  const box = sandbox();
  box.write('../home/.oracle/hub/settings.json', '{\n  // mine\n  "holdMinutes": 5\n}');
  await expectFailure(box.oracle(['config', 'set', 'nope', '1']), /no setting "nope"/);
  await expectFailure(box.oracle(['config', 'set', 'holdMinutes', 'soon']), /holdMinutes must be of type number/);
  await box.ok(['config', 'set', 'holdMinutes', '10']);
  expect(box.read('../home/.oracle/hub/settings.json')).toBe('{\n  // mine\n  "holdMinutes": 10\n}');
});

describe('other clients', () => {
  const setUp = (client, ...flags) => ['setup-mcp', '--client', client, ...flags];

  test.each([
    ['codex', '.codex/config.toml', undefined],
    ['codex', '.codex/config.toml', '# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]\r\ncommand = "y" # too'],
    ['opencode', 'opencode.jsonc', '{\n  // mine\n  "mcp": { "other": { "type": "local" }, },\n}\n'],
    ['gemini', '.gemini/settings.json', undefined],
    ['gemini', '.gemini/settings.json', '\uFEFF{\r\n\t"theme": "x" /* mine */\r\n}'],
  ])('%s is added to %s once, and removed without a trace (%#)', async (client, file, before) => {
    const box = sandbox();
    if (before) box.write(file, before);
    await box.ok(setUp(client));
    expect(box.read(file)).toContain(JSON.stringify(join(box.state, 'runtime', 'mcp.js')));
    expect(await box.ok(setUp(client))).toContain('Nothing was changed');
    await box.ok(setUp(client, '--remove'));
    expect(before ? box.read(file) : fs.readdirSync(box.project)).toEqual(before ?? []);
  });

  test("a server of the user's under our name is replaced only by force, and what follows it stays", async () => {
    const box = sandbox();
    box.write(
      '.codex/config.toml',
      'a = 1\n[mcp_servers.oracle]\nargs = [\n  "old",\n]\n\n[mcp_servers.oracle.env]\nK = "v"\n\n# About b.\n[b]\nc = 2\n',
    );
    await expectFailure(box.oracle(setUp('codex')), /already has a server called "oracle"/);
    await box.ok(setUp('codex', '--force'));
    expect(box.read('.codex/config.toml')).toMatch(/^a = 1\n\n# About b.\n\[b\]\nc = 2\n\n\[mcp_servers.oracle\]\n/);
  });

  test.each(['openclaw', 'hermes', 'codex'])('--print for %s writes nothing', async (client) => {
    const box = sandbox();
    expect(await box.ok(setUp(client, '--print'))).toContain('mcp.js');
    expect(fs.readdirSync(box.project)).toEqual([]);
    expect(fs.readdirSync(box.home)).toEqual([]);
  });
});
