import type { ClientDescriptor } from '../descriptor';
import { createGemini } from './client';
import { chatFolders } from './folders';
import { geminiHeadless } from './headless';
import { geminiLauncher } from './launcher';
import { geminiSetup } from './setup';
import { oldChatReader, readChat } from './usageReader';

export const gemini: ClientDescriptor = {
  name: 'gemini',
  title: 'Gemini CLI',
  mcpName: /^gemini-cli/,
  footprint: {
    configNames: ['.gemini', '.geminiignore'],
    projectSettings: ['.gemini', 'GEMINI.md'],
    secretFiles: ['.gemini/*oauth*.json'],
    agentVariables: ['GEMINI_CLI'],
  },
  serve: createGemini,
  setup: geminiSetup,
  launcher: geminiLauncher,
  headless: geminiHeadless,
  logs: {
    paths: chatFolders,
    isOurs: (path, start) => start.includes('"projectHash"') || /session-\d{4}-.*\.json$/.test(path),
    readerOf: (path) => (path.endsWith('.json') ? oldChatReader : readChat),
  },
};
