import { createRequire } from 'node:module';

// Scripts call the bus in loops, and a client its status line, so these have a small bundle of their own.
const isQuick = ['msg', 'hook', 'statusline'].includes(process.argv[2] ?? '');
createRequire(__filename)(isQuick ? './quickCommands.js' : './commands.js');
