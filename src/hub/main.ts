import { asRefusal, describeWriteFailure } from '../core/base/errors';
import { stateFolder } from '../core/storage/stateFolder';
import { runHub } from './hub';
import type { StartReport } from './launch';

function report(outcome: StartReport, exitCode?: number): void {
  // Whoever started us may have gone already.
  process.stdout.on('error', () => undefined);
  process.stdout.write(`${JSON.stringify(outcome)}\n`, () => {
    if (exitCode !== undefined) process.exit(exitCode);
  });
}

const [home] = process.argv.slice(2);
if (!home) throw new Error('The hub is started by its clients, with the state folder as its argument.');
process.umask(0o077);
runHub(stateFolder(home)).then(
  (isOwner) => report({}, isOwner ? undefined : 0),
  (error: unknown) => {
    const failure = asRefusal(error);
    if (failure.code === 'internal') failure.message = `${describeWriteFailure(error)}, with its state in ${home}`;
    report({ failure }, 1);
  },
);
