import { loadEngine } from '../../core/storage/engine';
import type { ClientDescriptor } from '../descriptor';
import { createOpenCode } from './client';
import { databaseReader } from './database';
import { databasePaths } from './folders';
import { openCodeHeadless } from './headless';
import { openCodeLauncher } from './launcher';
import { openCodeSetup } from './setup';

export const openCode: ClientDescriptor = {
  name: 'opencode',
  title: 'OpenCode',
  mcpName: /^opencode/,
  footprint: {
    configNames: ['.opencode', 'opencode.json', 'opencode.jsonc'],
    projectSettings: ['.opencode', 'opencode.json', 'opencode.jsonc'],
    secretFiles: ['opencode/*auth.json'],
    agentVariables: ['OPENCODE'],
    // Our plugin sets those that have our name.
    sessionIdVariable: 'ORACLE_SESSION',
    sessionVariables: ['OPENCODE_PID', 'ORACLE_(SESSION|OPENCODE_RULES)'],
  },
  serve: createOpenCode,
  setup: openCodeSetup,
  launcher: openCodeLauncher,
  namesProviders: true,
  headless: openCodeHeadless,
  logs: {
    paths: databasePaths,
    isOurs: (_, start) => start.startsWith('SQLite format 3'),
    readerOf: async () => databaseReader(await loadEngine(__dirname)),
  },
};
