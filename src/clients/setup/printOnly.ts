import type { Environment } from '../../core/base/environment';
import { serverCommand, type ServerCommand } from '../runtime';
import { ENTRY_NAME } from './clientSetup';

/** Clients that get our tools and no hooks, and whose settings the user edits by hand. */
export const PRINT_ONLY = {
  openclaw: {
    file: 'openclaw.json',
    key: 'mcp',
    entry: (server: ServerCommand) => ({ servers: { [ENTRY_NAME]: server } }),
  },
  hermes: {
    file: '~/.hermes/config.yaml',
    key: 'mcp_servers',
    entry: (server: ServerCommand) => ({ [ENTRY_NAME]: server }),
  },
};

export function describeEntry(client: keyof typeof PRINT_ONLY, env: Environment): string {
  const { file, key, entry } = PRINT_ONLY[client];
  // JSON on one line is YAML too.
  return `# Add to ${file}\n${JSON.stringify(key)}: ${JSON.stringify(entry(serverCommand(__dirname, env)))}`;
}
