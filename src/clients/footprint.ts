import type { Environment } from '../core/base/environment';
import { realPathOf } from '../core/base/paths';
import type { ClientFootprint } from '../core/workspace/footprint';
import { claudeConfigFolder } from './claude/settings';

export const clientFootprint = (env: Environment): ClientFootprint => ({
  configFolders: [realPathOf(claudeConfigFolder(env))],
  configNames: [
    ...['.claude', '.mcp.json', '.codex', '.gemini', '.geminiignore', '.cursor', '.cursorignore'],
    ...['.opencode', 'opencode.json', 'opencode.jsonc'],
  ],
  projectSettings: [
    ...['.claude', '.mcp.json', 'CLAUDE.md', 'CLAUDE.local.md', '.codex', 'AGENTS.md', 'AGENTS.override.md', '.agents'],
    ...['.gemini', 'GEMINI.md', '.opencode', 'opencode.json', 'opencode.jsonc', '.cursor', '.cursorrules'],
    ...['.github/copilot-instructions.md', '.github/instructions', '.github/hooks', '.vscode/mcp.json'],
  ],
  secretFiles: [
    '.claude.json',
    '.claude.json.*',
    '.claude/history.jsonl',
    'shell-snapshots/snapshot-*',
    '.codex/auth.json',
    '.codex/history.jsonl',
    '.gemini/*oauth*.json',
    'opencode/*auth.json',
  ],
  worktreeGlobs: ['**/.claude/worktrees'],
  sessionVariables:
    /^(CLAUDECODE|CLAUDE_(CODE_.*|PID|PROJECT_DIR|EFFORT|PLUGIN_.*)|CODEX_(THREAD|SESSION|TOOL_CALL)_ID|OPENCODE_PID|ORACLE_(CLIENT|SESSION|OPENCODE_RULES))$/,
});

/** Variables that coding agents set for the commands that they run. */
const AGENT_VARIABLES = [
  'CLAUDECODE',
  'CLAUDE_CODE_SESSION_ID',
  'CODEX_THREAD_ID',
  'CODEX_SANDBOX',
  'GEMINI_CLI',
  'OPENCODE',
  'CURSOR_AGENT',
];

export const isRunByAgent = (env: Environment): boolean => AGENT_VARIABLES.some((name) => env[name]);

/** The sessions that ran a command with this environment. Our plugin sets the last for OpenCode. */
export const sessionsThatRan = (env: Environment): string[] =>
  [env.CLAUDE_CODE_SESSION_ID, env.CODEX_THREAD_ID, env.ORACLE_SESSION].flatMap((id) => id || []);
