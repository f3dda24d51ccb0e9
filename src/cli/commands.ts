import { addConfigCommands } from './config';
import { addHubCommands } from './hub';
import { addMessageCommands } from './messages';
import { runProgram } from './program';
import { addReplayCommand } from './replay';
import { addSetupCommands } from './setup/commands';

runProgram([addSetupCommands, addMessageCommands, addReplayCommand, addConfigCommands, addHubCommands]);
