// Each check of the doctor gives what it found, or throws what is wrong.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../../../core/base/errors';
import { VERSION } from '../../../core/base/version';
import { isJsonObject, readJsonFile } from '../../../core/settings/jsonFile';
import { PLUGIN_NAME } from '../settings';
import { asJsonText } from './install';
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
    env: { ORACLE_PLUGIN, ...env },
  } = installedServer(plugin);
  const missing = [command, ...args].find((path) => !existsSync(path));
  if (missing) throw new Error(`It runs ${missing}, which does not exist.`);
  const hooksDiffer =
    readFileSync(join(plugin.root, HOOKS_FILE), 'utf8') !== asJsonText(hookDefinitions(plugin.root, { command, env }));
  if (hooksDiffer && plugin.readReceipt()?.version === VERSION)
    throw new Error(`${HOOKS_FILE} is not as setup would write it.`);
  return `Installed in ${plugin.root}.`;
}

export function checkClaudeSettings(plugin: PluginFolder, project: string): string {
  const inProject = ['settings.json', 'settings.local.json'].map((name) => join(project, '.claude', name));
  for (const path of [plugin.userSettings, ...inProject]) {
    const { value, problem } = readJsonFile(path);
    const fail = (message: string, cure: string) => new Refusal('settings', message, cure);
    if (problem) throw fail(problem, 'Correct the file.');
    if (value.disableAllHooks === true)
      throw fail(`disableAllHooks is set in ${path}.`, 'Remove it: no Read is shortened without hooks.');
    if (isJsonObject(value.enabledPlugins) && value.enabledPlugins[`${PLUGIN_NAME}@skills-dir`] === false) {
      throw fail(`The plugin is switched off in ${path}.`, `Run: claude plugin enable ${PLUGIN_NAME}@skills-dir`);
    }
  }
  return 'Nothing in them switches the plugin off.';
}
