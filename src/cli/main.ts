import { createRequire } from 'node:module';
import { addHookCommands } from './hooks';
import { addMessageCommands } from './messages';
import { runProgram, type CommandGroup } from './program';
import { addStatusLineCommand } from './statusLine';

// Scripts call the bus in loops, and a client its status line, so these start without loading the others, which are a bundle of their own.
const QUICK: Record<string, CommandGroup> = {
  msg: addMessageCommands,
  hook: addHookCommands,
  statusline: addStatusLineCommand,
};
const group = Object.entries(QUICK).find(([name]) => name === process.argv[2])?.[1];
if (group) runProgram([group]);
else createRequire(__filename)('./commands.js');
