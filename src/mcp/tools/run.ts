import * as z from 'zod';
import { orStringified } from '../../core/base/operation';
import { renderRun, tallyRun } from '../../core/cache/commands/runReport';
import { splitCommand } from '../../core/workspace/commandLine';
import { projectTool } from './families';

export const runTool = projectTool({
  name: 'oracle_run',
  group: 'project',
  description: 'Run test/lint/build commands (allowlisted, no shell). A pass is reused while the project is unchanged.',
  details:
    "They run one after another, in the project's root or in `directory`. See [Project tools](project-tools.md).",
  input: z.object({
    commands: orStringified(z.array(z.string().max(10_000)).min(1).max(10), (text) => [text]),
    directory: z.string().optional(),
    force: z.boolean().default(false),
    timeout_seconds: z.number().positive().max(86_400).optional(),
  }),
  effect: 'runsCommands',
  long: true,
  async run(
    { access, root, commands, signal, reporter, progress, settings },
    { commands: texts, directory, force, timeout_seconds: timeoutSeconds },
  ) {
    const folder = directory ? access.locateExistingFolder(directory).realPath : root;
    // All are checked before any is run.
    const permitted = texts.map((text) => commands.permit({ words: splitCommand(text), folder }, access.rules));

    const outcomes = [];
    for (const command of permitted) {
      if (signal.aborted) break;
      const outcome = await commands.run(command, { force: force || !settings.shortenResults, timeoutSeconds, signal });
      reporter.count(() => tallyRun(outcome));
      outcomes.push(outcome);
      progress(outcomes.length, permitted.length);
    }
    const results = outcomes.map(({ exitCode, source, at, durationMs, output, note, stoppedBy }, index) => ({
      command: texts[index],
      exit_code: exitCode,
      cached: source === 'reused',
      timed_out: stoppedBy === 'timeout',
      ran_at: new Date(at).toISOString(),
      duration_ms: durationMs,
      output,
      note,
    }));
    return { text: outcomes.map(renderRun).join('\n\n'), data: { results } };
  },
});
