import { addHookCommands } from './hooks';
import { addMessageCommands } from './messages';
import { runProgram } from './program';
import { addStatusLineCommand } from './statusLine';

runProgram({ 'Commands:': [addMessageCommands, addHookCommands, addStatusLineCommand] });
