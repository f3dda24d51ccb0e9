import type { Environment } from '../../core/base/environment';
import { serverCommand } from '../runtime';
import { ENTRY_NAME } from './clientSetup';

/** Clients that get our tools and no hooks, and whose settings the user edits by hand. */
export const PRINT_ONLY = {
  openclaw: {
    file: 'openclaw.json',
    key: 'mcp',
    entry: (server: object) => ({ servers: { [ENTRY_NAME]: server } }),
  },
  hermes: {
    file: '~/.hermes/config.yaml',
    key: 'mcp_servers',
    entry: (server: object) => ({ [ENTRY_NAME]: server }),
  },
};

export function describeEntry(client: keyof typeof PRINT_ONLY, env: Environment, tools?: string[]): string {
  const { file, key, entry } = PRINT_ONLY[client];
  const server = serverCommand(__dirname, env);
  const named = { ...server, env: { ...server.env, ORACLE_CLIENT: client, ORACLE_TOOL_GROUPS: tools?.join(',') } };
  // JSON on one line is YAML too.
  return `# Add to ${file}\n${JSON.stringify(key)}: ${JSON.stringify(entry(named))}`;
}
