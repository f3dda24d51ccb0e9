import type { ClientDescriptor } from '../descriptor';
import { createVsCodeChat } from './client';
import { vsCodeSetup } from './setup';

export const vsCode: ClientDescriptor = {
  name: 'vscode',
  title: "VS Code's chat",
  mcpName: /^Visual Studio Code/,
  footprint: {
    projectSettings: ['.github/copilot-instructions.md', '.github/instructions', '.github/hooks', '.vscode/mcp.json'],
  },
  hasHiddenRules: true,
  serve: createVsCodeChat,
  setup: vsCodeSetup,
};
