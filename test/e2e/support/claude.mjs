import { inject } from 'vitest';
import { sandbox } from '../../support/sandbox.mjs';
import { runClaude } from './claudeDriver.mjs';

export const ours = (name, input = {}, label) => ({ tool: `mcp__plugin_oracle_hub__${name}`, input, label });

/** A sandbox with the plugin installed, and a way to play a script through the real Claude Code in it. */
export async function connectedClaude(settings = {}) {
  const box = sandbox();
  const allow = ['Read', 'Edit', 'Write', 'Bash', 'Agent', ...(settings.permissions?.allow ?? [])];
  box.write(
    '../home/.claude/settings.json',
    JSON.stringify({ ...settings, permissions: { ...settings.permissions, allow } }),
  );
  await box.ok(['setup-mcp', '--client', 'claude-code', '--allow-bus']);

  /** The driver's outcome, with each labelled result as `got[label]`. */
  const play = async (script, { env, ...options } = {}) => {
    const claudePath = inject('claudePath');
    const outcome = await runClaude({
      claudePath,
      cwd: box.project,
      home: box.home,
      env: { ...box.env, ...env },
      script,
      ...options,
    });
    return { ...outcome, got: Object.fromEntries(outcome.results.map((result) => [result.label, result])) };
  };
  return { box, play };
}

export const ALL_OUR_TOOLS = { permissions: { allow: ['mcp__plugin_oracle_hub'] } };
