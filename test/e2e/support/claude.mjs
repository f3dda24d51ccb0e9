import { inject } from 'vitest';
import { sandbox } from '../../support/sandbox.mjs';
import { runClaude, runLaunched } from './claudeDriver.mjs';

export const ours = (name, input = {}, label) => ({ tool: `mcp__plugin_oracle_hub__${name}`, input, label });

const labelled = (outcome) => ({
  ...outcome,
  got: Object.fromEntries(outcome.results.map((result) => [result.label, result])),
});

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
    return labelled(outcome);
  };

  /** Runs `oracle task start`, which starts the real Claude Code with no terminal. */
  async function startOn(id, script, flags = []) {
    const args = ['task', 'start', id, '-a', 'lead', ...flags, '--', '-p', '--permission-mode', 'manual'];
    const launch = (env) => box.oracle(args, { env });
    const outcome = await runLaunched({
      claudePath: inject('claudePath'),
      home: box.home,
      env: box.env,
      script,
      launch,
    });
    if (outcome.code !== 0) throw new Error(`The session on ${id} failed: ${outcome.stdout}${outcome.stderr}`);
    const { messages } = outcome.requests.find(({ kind }) => kind === 'turn').body;
    return { ...labelled(outcome), opening: JSON.stringify(messages) };
  }
  return { box, play, startOn };
}

export const ALL_OUR_TOOLS = { permissions: { allow: ['mcp__plugin_oracle_hub'] } };
