import { expect, test } from 'vitest';
import { npmProject } from '../support/npmProject.mjs';
import { eventually, sampleLines, sampleText } from '../support/sandbox.mjs';
import { ALL_OUR_TOOLS, connectedClaude, ours } from './support/claude.mjs';

test("grep -rn through Bash, and the client's own Grep, arrive grouped", async () => {
  const { box, play } = await connectedClaude();
  box.write('src/checkout/totals.ts', sampleText(20));
  const saved = async () => (await box.json(['stats'])).lifetime.tokens_by_source.groupedSearches;
  const { got } = await play(
    [
      { tool: 'Bash', input: { command: 'grep -rn compute src' }, label: 'bash' },
      { tool: 'Grep', input: { pattern: 'compute', output_mode: 'content' }, label: 'grep' },
      // Savings are told to the hub, which may take longer to start than this session lasts.
      { do: () => eventually(async () => expect(await saved()).toBeDefined()) },
    ],
    { extraArgs: ['--allowedTools', 'Grep'] },
  );
  const grouped = ['src/checkout/totals.ts', ...sampleLines(20).map((line, index) => `${index + 1}:${line}`)].join(
    '\n',
  );
  expect(got.bash.text).toBe(grouped);
  expect(got.grep.text).toBe(grouped);
  expect(await saved()).toBeGreaterThan(100);
});

test('a test run that fails in Bash is known, and drops the stored pass', async () => {
  const { box, play } = await connectedClaude(ALL_OUR_TOOLS);
  npmProject(box);
  const run = (label) => ours('oracle_run', { commands: ['npm test'] }, label);
  const { got } = await play([
    run(),
    run('reused'),
    { do: () => box.write('src/sum.js', 'broken') },
    { tool: 'Bash', input: { command: `cd src/.. && npm test` } },
    ours('oracle_ask', { question: 'are tests passing?' }, 'asked'),
    { do: () => box.write('src/sum.js', '// sound.\n') },
    run('again'),
  ]);
  expect(got.reused.text).toContain('Cached result');
  expect(got.asked.text).toMatch(/^npm test failed \(exit 3\) \d+s ago, on these very files/);
  expect(got.again.text).toContain('exit 0 in');
});
