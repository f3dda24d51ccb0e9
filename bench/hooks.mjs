import { runClaude } from '../test/e2e/support/claudeDriver.mjs';
import { provideClaude } from '../test/e2e/support/provideTools.mjs';
import { tokensOfFirstRequest } from '../test/e2e/support/requestTokens.mjs';
import { fillProject } from './corpus.mjs';
import { report, reportFigure, summary } from './measure.mjs';

const SESSIONS = 4;
const CALLS = 40;

const IDLE_SERVER = `
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, params } = JSON.parse(line);
  const hello = { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'idle', version: '1' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: { ...hello, tools: [], content: [] } }));
});`;

/**
 * Real Claude Code against the scripted API, in sessions that take turns with and without the plugin. A third side has our
 * hooks and a server that does nothing, which shows how much of the time is the client's own.
 */
export async function measureHooks(newSandbox) {
  const claudePath = provideClaude();
  const sides = [newSandbox(), newSandbox(), newSandbox()].map((box) => ({
    box,
    names: fillProject(box, 200),
    results: [],
  }));
  for (const { box } of sides) box.write('../home/.claude/settings.json', '{"permissions":{"allow":["Read","Bash"]}}');
  const [ours, idle, bare] = sides;
  for (const { box } of [ours, idle]) await box.ok(['setup-mcp', '--client', 'claude-code']);
  idle.box.write('../home/.claude/skills/oracle/runtime/mcp.js', IDLE_SERVER);

  for (let session = 0; session < SESSIONS; session++) {
    for (const side of session % 2 ? sides : sides.toReversed()) {
      const { box, names } = side;
      const script = names.slice(0, CALLS).flatMap((name) => [
        { tool: 'Read', input: { file_path: box.path(name) } },
        { tool: 'Bash', input: { command: 'true' } },
      ]);
      const outcome = await runClaude({ claudePath, cwd: box.project, home: box.home, env: box.env, script });
      side.results.push(...outcome.results.slice(2));
      side.tokens = tokensOfFirstRequest(outcome, box);
    }
  }
  const timesOf = ({ results }, tool) =>
    summary(results.flatMap((result) => (result.tool === tool ? [result.ms] : [])));
  report('A Read in Claude Code, with our hooks', timesOf(ours, 'Read'), 'Without', timesOf(bare, 'Read'), 1.15);
  report('The same, with hooks that do nothing', timesOf(idle, 'Read'), 'Without', timesOf(bare, 'Read'));
  report('A Bash call in Claude Code, with our hooks', timesOf(ours, 'Bash'), 'Without', timesOf(bare, 'Bash'));
  reportFigure('Added to a Claude Code session that uses none of our tools', ours.tokens - bare.tokens, 'tokens', 800);
}
