import * as z from 'zod';
import { orStringified } from '../../core/base/operation';
import { renderRun, tallyRun } from '../../core/cache/commands/runReport';
import { splitCommand } from '../../core/workspace/commandLine';
import { projectOf } from '../project';
import { defineTool } from '../tool';

export const runTool = defineTool({
  name: 'oracle_run',
  group: 'project',
  description: 'Run test/lint/build commands (allowlisted, no shell). A pass is reused while nothing has changed.',
  details:
    "They run one after another, in the project's root or in `directory`. See [Project tools](project-tools.md).",
  input: z.object({
    commands: orStringified(z.array(z.string().max(10_000)).min(1).max(10), (text) => [text]),
    directory: z.string().optional(),
    force: z.boolean().default(false),
  }),
  effect: 'runsCommands',
  long: true,
  async run(call, { commands: texts, directory, force }) {
    const { access } = await call.files();
    const folder = directory ? access.locateExistingFolder(directory).realPath : (await projectOf(call)).root;
    // All are checked before any is run.
    const commands = texts.map((text) => call.commands.permit({ words: splitCommand(text), folder }));

    await call.commands.settled();
    const outcomes = [];
    for (const { runner, command } of commands) {
      if (call.signal.aborted) break;
      const outcome = await runner.run(command, { force, signal: call.signal });
      call.reporter.count(() => tallyRun(outcome));
      call.progress(outcomes.push(outcome), commands.length);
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
