import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isProcessRunning } from '../../src/core/base/platform';
import { installFakeClaude } from './installFakeClaude.mjs';
import { sandbox } from './sandbox.mjs';
import { CHECK, taskProject } from './taskProject.mjs';

/** A project whose `claude` is fakeClaude.cjs. `script` has each task's turns, by its id or under `all`. */
export function queueProject(script = {}, makeProject = taskProject) {
  const box = sandbox();
  const project = makeProject(box);
  const play = installFakeClaude(box);
  play(script);
  const turnsOf = (id) => {
    const log = join(box.home, `${id}.turns`);
    return existsSync(log) ? readFileSync(log, 'utf8').trim().split('\n').map(JSON.parse) : [];
  };
  return {
    box,
    ...project,
    play,
    turnsOf,
    plan: (text, ...flags) => box.json(['task', 'create', '--from', '-', ...flags, '--check', CHECK], { input: text }),
    run: (...flags) => box.json(['queue', 'run', ...flags]),
    status: () => box.json(['status']),
    get: (id) => box.json(['task', 'get', id]),
    set: (name, value) => box.ok(['config', 'set', name, typeof value === 'string' ? value : JSON.stringify(value)]),
  };
}

/** One that has ended and is not reaped yet counts as gone. */
export function isAlive(pid) {
  if (process.platform !== 'linux') return isProcessRunning(pid);
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
