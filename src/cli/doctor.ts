import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClaudeSettings, PLUGIN_NAME } from '../clients/claude/settings';
import { asJsonText } from '../clients/claude/setup/install';
import { hookDefinitions, HOOKS_FILE } from '../clients/claude/setup/pluginFiles';
import { pluginFolder, type PluginFolder } from '../clients/claude/setup/pluginFolder';
import { installedServer, startTrial, tryMail, tryReads, type Trial } from '../clients/claude/setup/trial';
import { asRefusal, Refusal } from '../core/base/errors';
import { VERSION } from '../core/base/version';
import { isJsonObject, readJsonFile } from '../core/settings/jsonFile';
import { loadSettings } from '../core/settings/settingsFile';
import { findStateFolder, type Environment } from '../core/storage/stateFolder';
import { withHub } from './connect';

export interface Finding {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  detail: string;
  cure?: string;
}

const SET_UP = 'Run: oracle setup-mcp --client claude-code';
const HUB_TIMEOUT_MS = 8000;

export async function diagnose(env: Environment): Promise<Finding[]> {
  const findings: Finding[] = [];
  const warn = (check: string, detail: string, cure: string) => findings.push({ check, status: 'warn', detail, cure });
  const attempt = async (check: string, action: () => string | Promise<string>, cure = SET_UP) => {
    try {
      findings.push({ check, status: 'ok', detail: await action() });
      return true;
    } catch (error) {
      const { message, suggestion, code } = asRefusal(error);
      findings.push({
        check,
        status: 'fail',
        detail: message,
        cure: suggestion && !/^hub_(timeout|failed)$/.test(code) ? suggestion : cure,
      });
      return false;
    }
  };

  const state = findStateFolder(env);
  const { settings, warnings } = loadSettings(state.settings, env);
  for (const warning of warnings) warn('Settings', warning, `Correct it in ${state.settings} or in the environment.`);
  if (!settings.shortenResults) warn('Settings', 'Shortening is paused.', 'Run: oracle config set shortenResults true');

  await attempt(
    'Hub',
    async () => {
      const status = await withHub((hub) => hub.call('status', {}, { timeoutMs: HUB_TIMEOUT_MS }));
      for (const warning of status.warnings)
        warn('Stored data', warning, 'Keep the damaged files if you want them looked into.');
      return `Version ${status.version} answers (pid ${status.pid}).`;
    },
    `If that process is frozen, end it: nothing acknowledged is lost. Otherwise check that ${state.root} is writable, and read ${state.log}.`,
  );

  const plugin = pluginFolder(env);
  if (!(await attempt('Plugin', () => checkPlugin(plugin)))) return findings;
  await attempt('Claude Code settings', () => checkClaudeSettings(plugin));
  const installed = plugin.readReceipt()?.version;
  if (installed !== VERSION)
    warn('Plugin', `It is version ${installed ?? '?'}, and this command is ${VERSION}.`, SET_UP);
  if (findStateFolder({ ...env, ...installedServer(plugin).env }).home !== state.home) {
    warn('Plugin', 'It uses another state folder than this shell, so the two do not share a bus.', SET_UP);
  }
  if (new ClaudeSettings(plugin.config, [process.cwd()]).hasOtherHookOn('Read')) {
    warn(
      'Hooks',
      'Another PostToolUse hook runs on Read, so only wholly unchanged reads are shortened.',
      'Narrow its matcher if it need not run on Read.',
    );
  }

  const trials: Trial[] = [];
  await attempt('Server', async () => {
    const trial = await startTrial(plugin);
    trials.push(trial);
    return `It starts and lists ${(await trial.client.listTools()).tools.length} tools.`;
  });
  for (const trial of trials) {
    await attempt('Hooks', () => tryReads(trial));
    await attempt('Bus', () => tryMail(trial));
    await trial.close();
  }
  return findings;
}

function checkPlugin(plugin: PluginFolder): string {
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

function checkClaudeSettings(plugin: PluginFolder): string {
  const inProject = ['settings.json', 'settings.local.json'].map((name) => join(process.cwd(), '.claude', name));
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

export const describeFindings = (findings: Finding[]): string =>
  findings
    .map(({ check, status, detail, cure }) => `${status.padEnd(5)}${check}: ${detail}${cure ? `\n     ${cure}` : ''}`)
    .join('\n');
