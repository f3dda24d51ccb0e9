import { describeError } from '../../core/base/errors';
import { abbreviate, oneLine } from '../../core/base/text';
import type { Entry } from '../../core/bus/tasks/needs';
import type { WorkContext } from '../../core/work/context';
import { captureProcess } from '../../core/workspace/runProcess';

const TELLING_MS = 60_000;

/** Says each new entry once, and runs the user's command for it. The entry reaches that only as data. */
export function tellerOf({ settings, env, folder }: WorkContext, say: (text: string) => void) {
  const keyOf = ({ task, kind, text }: Entry) => JSON.stringify([task, kind, text]);
  let known = new Set<string>();
  let telling = Promise.resolve();
  async function runCommand(entry: Entry): Promise<void> {
    const { task, kind, text } = entry;
    const told = {
      ORACLE_NEED_TASK: task ?? '',
      ORACLE_NEED_KIND: kind,
      ORACLE_NEED_TEXT: abbreviate(text, 4000).replaceAll('\0', ''),
    };
    const options = {
      cwd: folder,
      env: { ...env, ...told },
      input: JSON.stringify(entry),
      shell: true,
      timeoutMs: TELLING_MS,
    };
    const { exitCode, stderr } = await captureProcess(settings.needsYouCommand, [], options);
    if (exitCode !== 0) throw new Error(`exit ${exitCode} ${abbreviate(oneLine(stderr), 200)}`);
  }
  return {
    passOver: (entries: Entry[]) => void (known = new Set(entries.map(keyOf))),
    tell(entries: Entry[]): void {
      for (const entry of entries.filter((each) => !known.has(keyOf(each)))) {
        say(`${entry.task ?? 'The queue'} needs you (${entry.kind}): ${abbreviate(oneLine(entry.text), 200)}`);
        if (settings.needsYouCommand)
          telling = telling
            .then(() => runCommand(entry))
            .catch((error: unknown) => say(`"needsYouCommand" failed: ${describeError(error)}`));
      }
      this.passOver(entries);
    },
    done: () => telling,
  };
}
