// dist/guard.js. It runs the job on its first line of input, and ends all of it when that input closes, however its starter ended.
import { describeError } from '../base/errors';
import { runProcess, type GuardedJob } from './runProcess';

const CANNOT_RUN = 127;

async function run({ program, args, ...options }: GuardedJob): Promise<void> {
  try {
    const end = await runProcess(program, args, {
      ...options,
      timeoutMs: Infinity,
      onOutput: (chunk, stream) => void process[stream].write(chunk),
    });
    process.exitCode = end.exitCode;
  } catch (error) {
    process.stderr.write(`${describeError(error)}\n`);
    process.exitCode = CANNOT_RUN;
  }
  process.stdin.unref();
}

let line = '';
process.stdin.setEncoding('utf8').on('data', (text: string) => {
  line += text;
  if (line.endsWith('\n')) void run(JSON.parse(line) as GuardedJob);
});
process.stdin.on('close', () => process.exit(1));
