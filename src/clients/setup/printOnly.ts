import type { Environment } from '../../core/base/environment';
import type { With } from '../descriptor';
import { serverCommand } from '../runtime';
import { ENTRY_NAME } from './clientSetup';

/** For a client that gets our tools and no hooks, and whose settings the user edits by hand. */
export function describeEntry({ name, byHand }: With<'byHand'>, env: Environment, tools?: string[]): string {
  const server = serverCommand(__dirname, env);
  const named = { ...server, env: { ...server.env, ORACLE_CLIENT: name, ORACLE_TOOL_GROUPS: tools?.join(',') } };
  // JSON on one line is YAML too.
  return `# Add to ${byHand.file}\n${JSON.stringify(byHand.key)}: ${JSON.stringify(byHand.entry({ [ENTRY_NAME]: named }))}`;
}
