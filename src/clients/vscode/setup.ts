import { join } from 'node:path';
import { resolveFolder } from '../../core/base/paths';
import { commandHookPart, HOOK_TIMEOUT_SECONDS, type ClientSetup } from '../setup/clientSetup';

const parts = ['UserPromptSubmit', 'PostToolUse', 'SubagentStart', 'SubagentStop', 'Stop'].map((event) =>
  commandHookPart(event, (command) => ({ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS })),
);

/** Only hooks, since the extension itself offers the server to the chat. */
export const vsCodeSetup: ClientSetup = {
  files({ project }) {
    const folder = project ? join(project, '.github') : resolveFolder('~/.copilot');
    return [{ paths: [join(folder, 'hooks', 'agent-oracle.json')], parts }];
  },
  notes: (_, { allowBus }) => [
    'The Agent Oracle extension gives the chat its tools.',
    'We cannot read its rules on files, so it gets only the bus tools unless "filesForAllClients" is set.',
    ...(allowBus
      ? ['VS Code keeps its approvals in no file. Allow the bus tools in "Chat: Manage Tool Approval".']
      : []),
  ],
  endOfTurn: (cwd) => ({ hook_event_name: 'Stop', session_id: 'doctor', cwd }),
};
