import { addClaimCommand } from './claim';
import { addConfigCommands } from './config';
import { addDataCommands } from './data';
import { addFileCommands } from './files';
import { addHookCommands } from './hooks';
import { addHubCommands } from './hub';
import { addMessageCommands } from './messages';
import { runProgram } from './program';
import { addProjectCommands } from './project';
import { addReplayCommand } from './replay';
import { addSetupCommands } from './setup/commands';

runProgram([
  addSetupCommands,
  addMessageCommands,
  addClaimCommand,
  addFileCommands,
  addProjectCommands,
  addReplayCommand,
  addDataCommands,
  addConfigCommands,
  addHubCommands,
  addHookCommands,
]);
