// `dist/sweeper.js PID` waits on a pipe from that process, which closes however it ends, and then ends all that its workers started.
import { endStrays } from './strays';

process.stdin.resume().on('close', () => endStrays((starter) => starter === Number(process.argv[2])));
