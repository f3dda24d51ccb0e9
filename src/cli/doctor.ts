import { ClaudeSettings } from '../clients/claude/settings';
import { checkClaudeSettings, checkPlugin } from '../clients/claude/setup/checks';
import { firstObstacle, settingsFilesFor, whyOverruled } from '../clients/claude/setup/obstacles';
import { pluginFolder } from '../clients/claude/setup/pluginFolder';
import { installedServer, startTrial, tryMail, tryReads, trySearch, type Trial } from '../clients/claude/setup/trial';
import type { Environment } from '../core/base/environment';
import { asRefusal } from '../core/base/errors';
import { VERSION } from '../core/base/version';
import { loadSettings } from '../core/settings/settingsFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { HubClient } from '../hub/client';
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
  await attempt('Claude Code settings', () => checkClaudeSettings(plugin, process.cwd()));
  const overruled =
    plugin.readReceipt()?.allowed && firstObstacle(settingsFilesFor(plugin, process.cwd()), whyOverruled);
  if (overruled) warn('Claude Code settings', overruled.message, overruled.suggestion);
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
    const trial = await startTrial(plugin, stopHub);
    trials.push(trial);
    return `It starts and lists ${(await trial.client.listTools()).tools.length} tools.`;
  });
  for (const trial of trials) {
    await attempt('Hooks', () => tryReads(trial));
    await attempt('ripgrep', () => trySearch(trial));
    await attempt('Bus', () => tryMail(trial));
    await trial.close();
  }
  return findings;
}

async function stopHub(env: Environment): Promise<void> {
  const hub = new HubClient({ env, runtimeFolder: __dirname, introduce: () => ({ role: 'script', passive: true }) });
  const stopped = new Promise((resolve) => hub.disconnected.on(resolve));
  await hub.call('stop', {}).then(
    () => stopped,
    () => undefined,
  );
  hub.close();
}

export const describeFindings = (findings: Finding[]): string =>
  findings
    .map(({ check, status, detail, cure }) => `${status.padEnd(5)}${check}: ${detail}${cure ? `\n     ${cure}` : ''}`)
    .join('\n');
