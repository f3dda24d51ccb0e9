import { expect, test } from 'vitest';
import { connectedClaude, ours } from './support/claude.mjs';

test.each([
  ['a BOM', '\uFEFF{}', true],
  ['UTF-16', Buffer.from('\uFEFF{}', 'utf16le'), true],
  ['a repeated key', '{"permissions":{},"permissions":{}}', true],
  ['a comment', '{\n// mine\n}', false],
  ['a trailing comma', '{"verbose":false,}', false],
  ['a value of the wrong type', '{"permissions":{"deny":"x"}}', false],
  ['a rule that asks', '{"permissions":{"ask":["mcp__plugin_oracle_hub"]}}', false],
  ['a rule that asks, with a wildcard', '{"permissions":{"ask":["mcp__plugin_oracle_hub__*"]}}', false],
])('with %s in the settings, setup says what the client then does', async (_, settings, isAllowed) => {
  const { box, play } = await connectedClaude();
  box.write('../home/.claude/settings.json', settings);
  const said = await box.ok(['setup-mcp', '--client', 'claude-code', '--allow-bus']);
  const { got } = await play([ours('oracle_msg_inbox', {}, 'inbox')]);
  expect(said.includes('are allowed'), said).toBe(isAllowed);
  expect(!got.inbox.isError, got.inbox.text).toBe(isAllowed);
});
