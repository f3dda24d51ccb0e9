import type { Environment } from '../core/base/environment';
import { claudeCode } from './claude/client';
import { plainClient, type AgentClient } from './client';
import { createCodex } from './codex/client';
import { cursor } from './cursor/client';
import { createGemini } from './gemini/client';
import { createOpenCode } from './opencode/client';
import { createVsCodeChat } from './vscode/client';

/** By the name that set-up gives our server in `ORACLE_CLIENT`. Some remember what their hooks have told. */
const CLIENTS: Record<string, () => AgentClient> = {
  codex: createCodex,
  gemini: createGemini,
  opencode: createOpenCode,
  cursor: () => cursor,
  vscode: createVsCodeChat,
  openclaw: () => ({ ...plainClient, hasHiddenRules: true }),
  hermes: () => ({ ...plainClient, hasHiddenRules: true }),
};

/** The client that set-up wrote this server's entry for, if it is not Claude Code. */
export function configuredClient({ ORACLE_CLIENT: name = '' }: Environment): AgentClient | undefined {
  return Object.hasOwn(CLIENTS, name) ? CLIENTS[name]?.() : undefined;
}

export const hasHiddenRules = (name: string): boolean => CLIENTS[name]?.().hasHiddenRules === true;

/** The names that they give in MCP's `initialize`. */
const MCP_NAMES = {
  codex: /^codex/,
  gemini: /^gemini-cli/,
  opencode: /^opencode/,
  cursor: /^cursor/,
  vscode: /^Visual Studio Code/,
};

/** Whose rules bind a server whose entry names no client: one written by hand, or by the first release. */
export const rulesOwnerNamed = (name = ''): AgentClient | undefined =>
  configuredClient({ ORACLE_CLIENT: Object.entries(MCP_NAMES).find(([, pattern]) => pattern.test(name))?.[0] });

/** Tells a client by the name that it gives in MCP's `initialize`. */
export const clientNamed = (name: string | undefined): AgentClient =>
  name === 'claude-code' ? claudeCode : plainClient;
