import type { ClientDescriptor } from '../descriptor';
import { claudeCode } from './client';
import { claudeHeadless } from './headless';
import { claudeLauncher } from './launcher';
import { formerTranscriptFolders, transcriptsFolder } from './transcripts';
import { readUsage } from './usageReader';

/** It is connected by a plugin, in `setup/`, and not by an entry in its settings. */
export const claude = {
  name: 'claude',
  alias: 'claude-code',
  title: 'Claude Code',
  mcpName: /^claude-code$/,
  footprint: {
    configNames: ['.claude', '.mcp.json'],
    projectSettings: ['.claude', '.mcp.json', 'CLAUDE.md', 'CLAUDE.local.md'],
    secretFiles: ['.claude.json', '.claude.json.*', '.claude/history.jsonl', 'shell-snapshots/snapshot-*'],
    worktreeGlobs: ['**/.claude/worktrees'],
    agentVariables: ['CLAUDECODE', 'CLAUDE_CODE_SESSION_ID'],
    sessionIdVariable: 'CLAUDE_CODE_SESSION_ID',
    sessionVariables: ['CLAUDECODE', 'CLAUDE_(CODE_.*|PID|PROJECT_DIR|EFFORT|PLUGIN_.*)'],
  },
  serve: () => claudeCode,
  launcher: claudeLauncher,
  headless: claudeHeadless,
  logs: { paths: (env) => [transcriptsFolder(env), ...formerTranscriptFolders(env)], readerOf: () => readUsage },
} satisfies ClientDescriptor;
