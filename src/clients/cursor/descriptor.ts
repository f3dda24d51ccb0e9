import type { ClientDescriptor } from '../descriptor';
import { cursorClient } from './client';
import { cursorSetup } from './setup';

export const cursor: ClientDescriptor = {
  name: 'cursor',
  title: 'Cursor',
  mcpName: /^cursor/,
  footprint: {
    configNames: ['.cursor', '.cursorignore'],
    projectSettings: ['.cursor', '.cursorrules'],
    agentVariables: ['CURSOR_AGENT'],
  },
  hasHiddenRules: true,
  serve: () => cursorClient,
  setup: cursorSetup,
};
