import { existsSync } from 'node:fs';
import { join, parse } from 'node:path';
import { action } from '../core/base/actions';
import { Refusal, type RefusalData } from '../core/base/errors';
import { IS_WINDOWS } from '../core/base/platform';

/** The one line that a new hub prints. With no failure, it or a rival now serves the folder. */
export interface StartReport {
  failure?: RefusalData;
}

/** Starts a hub that owes nothing to this process: not its folder, its lifetime or, but for the time zone, its environment. */
export async function launchHub(runtimeFolder: string, home: string): Promise<void> {
  const { spawn } = await import('node:child_process');
  const args = [join(runtimeFolder, 'hub.js'), home];
  // A version manager may have removed the Node that this process runs on. Finding another needs the environment.
  const isNodeGone = !IS_WINDOWS && !existsSync(process.execPath);
  const { SystemRoot, PATH, HOME, TZ } = process.env;
  const child = spawn(
    isNodeGone ? '/bin/sh' : process.execPath,
    isNodeGone ? [join(runtimeFolder, 'launch.sh'), ...args] : args,
    {
      cwd: parse(home).root,
      env: { ELECTRON_RUN_AS_NODE: '1', SystemRoot, TZ, ...(isNodeGone && { PATH, HOME }) },
      detached: true,
      windowsHide: true,
      stdio: ['ignore', 'pipe', 'ignore'],
    },
  );
  child.unref();
  const line = await new Promise<string | undefined>((resolve, reject) => {
    child.on('error', reject).on('close', () => resolve(undefined));
    child.stdout.once('data', (data) => resolve(String(data)));
  }).finally(() => child.stdout.destroy());

  // A hub that was killed while it started is simply started again.
  if (line === undefined && child.signalCode) return;
  const { failure } = line ? (JSON.parse(line) as StartReport) : { failure: undefined };
  if (failure && failure.code !== 'internal') throw Refusal.from(failure);
  if (failure ?? !line) {
    const cause = failure?.message ?? `it ended with code ${child.exitCode ?? '?'}`;
    throw new Refusal('hub_failed', `The hub could not start: ${cause}.`, action('doctor'));
  }
}
