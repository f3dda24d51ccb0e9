// Each check of the doctor gives what it found, or throws what is wrong.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { VERSION } from '../../../core/base/version';
import { readJsonFile } from '../../../core/settings/jsonFile';
import { asJsonText } from './install';
import { firstObstacle, settingsFilesFor, whyIgnored, whyPluginIsOff } from './obstacles';
import { hookDefinitions, HOOKS_FILE } from './pluginFiles';
import type { PluginFolder } from './pluginFolder';
import { installedServer } from './trial';

export function checkPlugin(plugin: PluginFolder): string {
  if (!plugin.readReceipt()) throw new Error(`It is not installed in ${plugin.root}.`);
  for (const name of [join('.claude-plugin', 'plugin.json'), '.mcp.json', HOOKS_FILE]) {
    const path = join(plugin.root, name);
    const problem = existsSync(path) ? readJsonFile(path).problem : `${path} is missing.`;
    if (problem) throw new Error(problem);
  }
  const {
    command,
    args,
    env: { ORACLE_PLUGIN, ORACLE_TOOL_GROUPS, ...env },
  } = installedServer(plugin);
  const missing = [command, ...args].find((path) => !existsSync(path));
  if (missing) throw new Error(`It runs ${missing}, which does not exist.`);
  const hooksDiffer =
    readFileSync(join(plugin.root, HOOKS_FILE), 'utf8') !==
    asJsonText(hookDefinitions(plugin.root, { command, args, env }));
  if (hooksDiffer && plugin.readReceipt()?.version === VERSION)
    throw new Error(`${HOOKS_FILE} is not as setup would write it.`);
  return `Installed in ${plugin.root}.`;
}

export function checkClaudeSettings(plugin: PluginFolder, project: string): string {
  const obstacle = firstObstacle(settingsFilesFor(plugin, project), whyIgnored, whyPluginIsOff);
  if (obstacle) throw obstacle;
  return 'They are plain JSON, and nothing in them switches the plugin off.';
}
