import { execFile } from 'node:child_process';
import { join } from 'node:path';
import type { Editor } from './editor';

/** Runs our own `oracle` command on the editor's runtime, so that the palette and the shell share one implementation. */
export function runCommandLine(
  { runtimeFolder }: Editor,
  args: string[],
  { cwd = runtimeFolder, env }: { cwd?: string; env?: Record<string, string> } = {},
): Promise<{ ok: boolean; output: string; stdout: string }> {
  const options = { cwd, env: { ...process.env, ...env, ELECTRON_RUN_AS_NODE: '1' } };
  return new Promise((resolve) => {
    execFile(process.execPath, [join(runtimeFolder, 'cli.js'), ...args], options, (error, stdout, stderr) => {
      resolve({
        ok: !error,
        output: (stdout + stderr.replace(/^oracle: /, '')).trim() || (error?.message ?? ''),
        stdout,
      });
    });
  });
}

/** Gives its standard output, or throws what it said if it failed. */
export async function runCommandLineOrThrow(...command: Parameters<typeof runCommandLine>): Promise<string> {
  const { ok, output, stdout } = await runCommandLine(...command);
  if (!ok) throw new Error(output);
  return stdout;
}
