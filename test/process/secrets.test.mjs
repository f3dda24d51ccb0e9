import { expect, test } from 'vitest';
import { eventually, expectRefusal, sandbox, STRUCTURED } from '../support/sandbox.mjs';

const SECRET = {
  '.npmrc': '//registry.npmjs.org/:_authToken=npm_marker',
  'windows/.npmrc': Buffer.from('\uFEFF_auth = marker', 'utf16le'),
  '.yarnrc.yml': 'npmAuthToken: "marker"',
  'pip.conf': 'index-url = https://me:marker@example.invalid/simple',
  'NuGet.Config': '<add key="ClearTextPassword" value="marker" />',
  '.m2/settings.xml': '<password>marker</password>',
  '.docker/config.json': '{"auths":{"a":{"auth": "marker"}}}',
  '.mcp.json': '{"headers":{"Authorization":"Bearer marker"}}',
  '.envrc': 'export AWS_SECRET_ACCESS_KEY=marker',
  'cloud.json': '{\n  "type": "service_account",\n  "private_key": "marker"}',
  ...Object.fromEntries(
    [
      ...['.claude.json', '.claude.json.backup', '.codex/auth.json', '.gemini/oauth_creds.json'],
      ...['.config/gh/hosts.yml', '.kube/config', '.cargo/credentials.toml', '.ssh/id_work', 'terraform.tfstate'],
      ...['.bash_history', '.zsh_history', '.local/share/fish/fish_history'],
    ].map((name) => [name, 'marker']),
  ),
};

const HARMLESS = {
  'a/.npmrc':
    '# marker\nalways-auth=true\n//registry.npmjs.org/:_authToken=${NPM_TOKEN}\nregistry=http://localhost:4873/@a',
  'a/.yarnrc.yml': '# marker\nnpmAuthToken: "${TOKEN}"',
  'a/.mcp.json': '{"marker":{"Authorization":"Bearer ${TOKEN}","API_KEY":"YOUR_KEY"}}',
  'a/.envrc': '# marker\nexport TOKEN=$(pass show token)',
  'a/.gitconfig': '# marker\nurl = git@github.com:me/shop.git',
  'gradle.properties': '# marker\nsigning.password=\norg.gradle.jvmargs=-Xmx2g',
  'locales/en/auth.json': '{"password": "Your marker"}',
  'inventory/hosts.yml': 'marker',
  '.ssh/id_work.pub': 'marker',
};

async function agentAmong(files) {
  const box = sandbox(STRUCTURED);
  for (const [name, content] of Object.entries(files)) box.write(name, content);
  return { box, agent: await box.agent({ name: 'claude-code' }) };
}

test('files with credentials are refused by every tool, and their harmless namesakes are not', async () => {
  const { box, agent } = await agentAmong({ ...SECRET, ...HARMLESS });
  for (const path of Object.keys(SECRET)) {
    expect((await agent.call('read', { path })).text, path).toContain('holds secrets');
  }
  for (const path of Object.keys(HARMLESS)) expect(await agent.text('read', { path })).toContain('marker');
  for (const [tool, input] of [
    ['grep', { pattern: 'marker' }],
    ['search', { query: 'marker', k: 50 }],
  ]) {
    await eventually(async () => {
      const lines = (await agent.text(tool, input)).split('\n');
      const shown = (files) => Object.keys(files).filter((name) => lines.some((line) => line.split(' ')[0] === name));
      expect(shown(SECRET), tool).toEqual([]);
      expect(shown(HARMLESS), tool).toEqual(Object.keys(HARMLESS));
    });
  }
  expect((await box.oracle(['outline', '.claude.json'])).stderr).toContain('holds secrets');
});

test('a login that is added later is noticed, and the user can make exceptions', async () => {
  const { box, agent } = await agentAmong({ '.npmrc': 'fund=false', '.claude.json': 'marker' });
  expect(await agent.text('read', { path: '.npmrc' })).toContain('fund');
  box.write('.npmrc', SECRET['.npmrc']);
  await expectRefusal(agent.call('read', { path: '.npmrc' }), 'secret');
  await box.ok(['config', 'set', 'secretFiles', '!.npmrc,!.claude.json']);
  for (const path of ['.npmrc', '.claude.json']) expect(await agent.text('read', { path })).toContain('marker');
});

test.each([
  ['the managed settings that it has fetched', 'remote-settings.json', 'utf8'],
  ['settings saved as UTF-16', 'settings.json', 'utf16le'],
])("Claude Code's deny rules hold from %s", async (_, name, encoding) => {
  const { box, agent } = await agentAmong({ 'plan.txt': 'marker' });
  expect(await agent.text('read', { path: 'plan.txt' })).toContain('marker');
  box.write(`../home/.claude/${name}`, Buffer.from('\uFEFF{"permissions":{"deny":["Read(plan.txt)"]}}', encoding));
  await expectRefusal(agent.call('read', { path: 'plan.txt' }), 'denied');
});

test('a deny rule holds however its accents are stored', async () => {
  const paths = ['caf\u00e9.txt', 'the\u0301.txt'];
  const { box, agent } = await agentAmong(Object.fromEntries(paths.map((path) => [path, 'marker'])));
  box.write(
    '.claude/settings.json',
    JSON.stringify({ permissions: { deny: ['Read(cafe\u0301.txt)', 'Read(th\u00e9.txt)'] } }),
  );
  for (const path of paths) await expectRefusal(agent.call('read', { path }), 'denied');
});
