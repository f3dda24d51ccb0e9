import type { ClientDescriptor } from '../descriptor';
import { createCodex } from './client';
import { rolloutFolders } from './folders';
import { codexHeadless } from './headless';
import { codexLauncher } from './launcher';
import { codexPlan } from './loggedPlan';
import { codexSetup } from './setup';
import { readRollout } from './usageReader';

export const codex: ClientDescriptor = {
  name: 'codex',
  title: 'Codex',
  mcpName: /^codex/,
  footprint: {
    configNames: ['.codex'],
    projectSettings: ['.codex', 'AGENTS.md', 'AGENTS.override.md', '.agents'],
    secretFiles: ['.codex/auth.json', '.codex/history.jsonl'],
    agentVariables: ['CODEX_THREAD_ID', 'CODEX_SANDBOX'],
    sessionIdVariable: 'CODEX_THREAD_ID',
    sessionVariables: ['CODEX_(THREAD|SESSION|TOOL_CALL)_ID'],
  },
  serve: createCodex,
  setup: codexSetup,
  launcher: codexLauncher,
  headless: codexHeadless,
  logs: {
    paths: rolloutFolders,
    isOurs: (path, start) => path.endsWith('.zst') || /"type":\s*"session_meta"/.test(start),
    readerOf: () => readRollout,
  },
  loggedPlan: codexPlan,
};
