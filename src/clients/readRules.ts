import type { Environment } from '../core/base/environment';
import { findPathRule } from '../core/workspace/permissions';
import { claude } from './claude/descriptor';
import type { ClientDescriptor } from './descriptor';

/** Whether a client in `folder` may read a file. Claude Code's rules bind every client, since they say which files are private. */
export function mayRead(client: ClientDescriptor, env: Environment, folder: string, path: string): boolean {
  const rules = [
    ...claude.serve().settingsAt(env, folder, folder).rules(),
    ...(client.serve?.().rulesAt?.(env, folder) ?? []),
  ];
  return !findPathRule(rules, [path], 'read', folder);
}
