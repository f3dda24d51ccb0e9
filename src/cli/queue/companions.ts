import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { findProgram } from '../../core/workspace/programs';

/** Each keeps the machine awake for as long as the command after it runs. */
const KEEPERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ['caffeinate', '-i'],
  linux: ['systemd-inhibit', '--what=sleep:idle', '--who=Agent Oracle', '--why=Its queue is running'],
};

/** They wait on a pipe from us, and so end however we do: one then ends what the workers have started, and one lets the machine sleep. */
export function startCompanions(): void {
  const start = (program: string, args: string[]) =>
    spawn(program, args, { cwd: __dirname, detached: true, windowsHide: true, stdio: ['pipe', 'ignore', 'ignore'] })
      .on('error', () => undefined)
      .unref();
  start(process.execPath, [join(__dirname, 'sweeper.js'), String(process.pid)]);
  const [name, ...flags] = KEEPERS[process.platform] ?? [];
  const keeper = name && findProgram(name, process.env);
  if (keeper) start(keeper, [...flags, '/bin/cat']);
}
