import { addClaimCommand } from './claim';
import { addConfigCommands } from './config';
import { addCostCommand } from './cost';
import { addDataCommands } from './data';
import { addFileCommands } from './files';
import { addHookCommands } from './hooks';
import { addHubCommands } from './hub';
import { addMessageCommands } from './messages';
import { runProgram } from './program';
import { addProjectCommands } from './project';
import { addQueueCommands } from './queue/commands';
import { addReplayCommand } from './replay';
import { addDaemonCommands } from './rooms/daemon';
import { addConnectCommand, addTeamCommands } from './rooms/team';
import { addSetupCommands } from './setup';
import { addStatusLineCommand } from './statusLine';
import { addSwarmCommands } from './swarm';
import { addTaskCommands } from './tasks';
import { addTuneCommand } from './tune';

runProgram({
  'Every day:': [addQueueCommands, addTaskCommands, addCostCommand, addTuneCommand, addMessageCommands],
  'Setting up:': [addSetupCommands, addConfigCommands],
  'Files and checks:': [addClaimCommand, addFileCommands, addProjectCommands, addReplayCommand],
  'Agents on other machines:': [addDaemonCommands, addConnectCommand, addTeamCommands],
  'Run by Claude Code:': [addStatusLineCommand, addHookCommands],
  'Less often:': [addHubCommands, addDataCommands, addSwarmCommands],
});
