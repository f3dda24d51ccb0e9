import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

const VSCODE = '^vscode$';
const MCP_SDK = '^@modelcontextprotocol/';
const NATS = '^@nats-io/';
const layers = (...names) => `^(\\.\\./)+(${names.join('|')})/`;

/** Imports point inward: faces use the hub's client and the core, and the core uses nobody. */
const forbid = (folder, ...patterns) => ({
  files: [`src/${folder}/**`],
  rules: {
    'no-restricted-imports': [
      'error',
      { patterns: patterns.map((regex) => ({ regex, message: `Not from src/${folder}: see docs/architecture.md.` })) },
    ],
  },
});

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results', 'test/fixtures'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  forbid('core', VSCODE, MCP_SDK, NATS, layers('nats', 'hub', 'mcp', 'cli', 'extension')),
  forbid('nats', VSCODE, MCP_SDK, layers('hub', 'mcp', 'cli', 'extension')),
  forbid('hub', VSCODE, MCP_SDK, NATS, layers('nats', 'mcp', 'cli', 'extension')),
  forbid('mcp', VSCODE, NATS, layers('nats', 'cli', 'extension')),
  // Setup and replay need to know the tools, and doctor is a client of the server.
  forbid('cli', VSCODE, NATS, layers('nats', 'extension'), `${layers('mcp')}(?!catalogue$)`),
  forbid('extension', MCP_SDK, NATS, layers('nats', 'mcp', 'cli')),
);
