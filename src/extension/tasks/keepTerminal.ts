// The program of an agent's terminal. It runs its arguments, and keeps the terminal if they end badly or at once: the editor
// closes a terminal with its program, and the reason would go with it.
import { spawn } from 'node:child_process';
import { homedir } from 'node:os';

const SHORT_RUN_MS = 30_000;

const child = spawn(process.execPath, process.argv.slice(2), { stdio: 'inherit' });
// Windows cannot remove a folder that a process is in.
process.chdir(homedir());

let isClosing = false;
// Ctrl-C reaches the client from the terminal, and is its to answer.
process.on('SIGINT', () => undefined);
for (const signal of ['SIGHUP', 'SIGTERM'] as const)
  process.on(signal, () => {
    isClosing = true;
    if (!child.kill(signal)) process.exit();
  });

child.on('exit', (code) => {
  if (isClosing || (code === 0 && performance.now() > SHORT_RUN_MS)) return;
  console.log(`\nThe agent has ended${code ? ` with exit code ${code}` : ''}. Press any key to close this terminal.`);
  const close = () => process.exit();
  process.stdin.setRawMode(true).once('data', close).once('end', close).once('error', close);
});
