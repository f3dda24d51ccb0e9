// The processes that an agent has started, found by a variable that they inherit. A client's shell gives each its own group.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { listFolder } from '../base/paths';
import { isProcessRunning } from '../base/platform';

/** Its value is the id of our process that started the agent, a colon, and the agent's worktree. */
export const WORKER_VARIABLE = 'ORACLE_WORKER';

export const markFor = (worktree: string) => ({ [WORKER_VARIABLE]: `${process.pid}:${worktree}` });

/** Each process's id and environment. Windows shows no environment of another process. */
function environments(): [pid: string, text: string][] {
  if (process.platform === 'darwin') {
    const { stdout } = spawnSync('/bin/ps', ['-xEww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: 2 ** 28 });
    return stdout.split('\n').map((line) => [String(parseInt(line)), line.replace(/ (?=\w+=)|$/g, '\0')]);
  }
  return (process.platform === 'linux' ? listFolder('/proc') : []).flatMap((pid): [string, string][] => {
    try {
      return /^\d+$/.test(pid) ? [[pid, `\0${readFileSync(`/proc/${pid}/environ`, 'utf8')}`]] : [];
    } catch {
      // It has ended, or is another user's.
      return [];
    }
  });
}

/** Ends those of the workers that `isOver` picks. One may have forked meanwhile, so it looks again. */
export function endStrays(isOver: (starter: number, worktree: string) => boolean): void {
  const mark = new RegExp(`\\0${WORKER_VARIABLE}=(\\d+):([^\\0]*)\\0`);
  for (let round = 0; round < 10; round++) {
    const found = environments().filter(([pid, text]) => {
      const [, starter, worktree = ''] = mark.exec(text) ?? [];
      return starter && Number(pid) !== process.pid && isOver(Number(starter), worktree);
    });
    if (found.length === 0) return;
    for (const [pid] of found) {
      try {
        process.kill(Number(pid), 'SIGKILL');
      } catch {
        // It has ended by itself.
      }
    }
  }
}

/** Those in a worktree whose agent we started, or was started by a process that has gone. */
export const endStraysIn = (folder: string): void =>
  endStrays((starter, worktree) => worktree === folder && (starter === process.pid || !isProcessRunning(starter)));
