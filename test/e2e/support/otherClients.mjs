// Runs the real Codex, Gemini CLI and OpenCode in a sandbox, each against its scripted API.
import { delimiter } from 'node:path';
import { inject } from 'vitest';
import { APIS, startScriptedApi } from './scriptedApis.mjs';

/** Whatever else a client would fetch goes to the scripted API too, which has nothing for it. */
const offline = (url) => ({ HTTPS_PROXY: url, HTTP_PROXY: url, NO_PROXY: '127.0.0.1', npm_config_registry: url });

/** For each: its API, how it is pointed there, its flags for a run with no terminal, and steps in its own tools. */
export const CLIENTS = {
  codex: {
    api: APIS.responses,
    model: 'gpt-5.5',
    configure(box, url) {
      const settings = [
        `model = "gpt-5.5"\nmodel_provider = "scripted"\nmodel_auto_compact_token_limit = 100000`,
        // A scripted model answers at once, perhaps before a server that starts in the background is ready.
        'mcp_optional_startup_grace_ms = 0',
        `[model_providers.scripted]\nname = "scripted"\nbase_url = "${url}/v1"\nwire_api = "responses"`,
        // Its sandbox would make a `.git` there, above the projects of all other tests.
        '[sandbox_workspace_write]\nexclude_slash_tmp = true',
        `[analytics]\nenabled = false\n[projects.${JSON.stringify(box.project)}]\ntrust_level = "trusted"\n`,
      ];
      box.write('../home/.codex/config.toml', settings.join('\n'));
      return offline(url);
    },
    // A person trusts the hooks on a screen, and approves the tools that run checks.
    flags: ['exec', '--dangerously-bypass-hook-trust', '--dangerously-bypass-approvals-and-sandbox'],
    ours: (tool, input = {}) => ({ tool, namespace: 'mcp__oracle', input }),
    shell: (cmd) => ({ tool: 'exec_command', input: { cmd } }),
    write: (path, line) => ({
      tool: 'apply_patch',
      input: `*** Begin Patch\n*** Add File: ${path}\n+${line}\n*** End Patch`,
    }),
  },

  gemini: {
    api: APIS.gemini,
    model: 'gemini-2.5-pro',
    configure(box, url) {
      const settings = {
        model: { name: 'gemini-2.5-pro' },
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      };
      box.write('../home/.gemini/settings.json', JSON.stringify(settings));
      return { GEMINI_API_KEY: 'scripted', GOOGLE_GEMINI_BASE_URL: url, GEMINI_CLI_TRUST_WORKSPACE: 'true' };
    },
    flags: ['--approval-mode=yolo'],
    ours: (tool, input = {}) => ({ tool: `mcp_oracle_${tool}`, input }),
    shell: (command) => ({ tool: 'run_shell_command', input: { command } }),
    write: (file_path, line) => ({ tool: 'write_file', input: { file_path, content: `${line}\n` } }),
    subagent: { tool: 'invoke_agent', input: { agent_name: 'generalist', prompt: 'Look around.' } },
    subagentEnd: { tool: 'complete_task', input: { result: { response: 'Seen.' } } },
  },

  opencode: {
    api: APIS.messages,
    model: 'claude-sonnet-4-5',
    configure(box, url) {
      const provider = { anthropic: { options: { baseURL: `${url}/v1`, apiKey: 'scripted' } } };
      const off = ['MODELS_FETCH', 'AUTOUPDATE', 'DEFAULT_PLUGINS', 'LSP_DOWNLOAD'];
      return {
        ...offline(url),
        ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
        OPENCODE_CONFIG_CONTENT: JSON.stringify({ model: 'anthropic/claude-sonnet-4-5', provider, snapshot: false }),
      };
    },
    flags: ['run', '--title', 'scripted'],
    ours: (tool, input = {}) => ({ tool: `oracle_${tool}`, input }),
    shell: (command) => ({ tool: 'bash', input: { command, description: 'A step' } }),
    write: (filePath, line) => ({ tool: 'write', input: { filePath, content: `${line}\n` } }),
    subagent: { tool: 'task', input: { subagent_type: 'general', description: 'Look', prompt: 'Look around.' } },
    subagentEnd: { say: 'Seen.' },
  },
};

/** Plays `script` through a client that `start(env, flags)` starts. Gives the API's log, with the process's outcome. */
export async function playThrough(box, name, script, start) {
  const { api, configure, flags } = CLIENTS[name];
  const server = await startScriptedApi(api, script);
  box.onClose(server.close);
  const env = { ...configure(box, server.url), PATH: inject('clientsFolder') + delimiter + box.env.PATH };
  const outcome = await start(env, flags);
  const { errors, unplayed } = server.log;
  if (errors.length > 0) throw errors[0];
  if (outcome.code !== 0 || unplayed.length > 0)
    throw new Error(
      `${name} exited with ${outcome.code}, ${unplayed.length} steps early: ${outcome.stdout}${outcome.stderr}`,
    );
  return { ...server.log, ...outcome };
}

/** Runs `oracle task start`, which starts the client with no terminal. */
export const startOnTask = (box, name, id, script, flags = CLIENTS[name].flags) =>
  playThrough(box, name, script, (env) =>
    box.oracle(['task', 'start', id, '-a', 'lead', '--assignee', 'worker', '--client', name, '--', ...flags], { env }),
  );
