import { createRequire } from 'node:module';
import { addMessageCommands } from './messages';
import { runProgram } from './program';

// Scripts call the bus in loops, so its commands start without loading the others, which are a bundle of their own.
if (process.argv[2] === 'msg') runProgram([addMessageCommands]);
else createRequire(__filename)('./commands.js');
