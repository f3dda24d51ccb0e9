import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** A model's name is no client's. */
const CLIENT_NAME = /claude(?!-(haiku|sonnet|opus))|codex|gemini|opencode/gi;

const noClientNames = {
  create: (context) => ({
    Program() {
      for (const { index, 0: name } of context.sourceCode.text.matchAll(CLIENT_NAME)) {
        const loc = context.sourceCode.getLocFromIndex(index);
        context.report({
          loc,
          message: `The core names no client. Hand in what it needs of ${name} from src/clients.`,
        });
      }
    },
  }),
};

export default defineConfig(
  { ignores: ['dist', '.vscode-test', 'test-results', 'test/fixtures'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['src/core/**'],
    plugins: { layers: { rules: { 'no-client-names': noClientNames } } },
    rules: { 'layers/no-client-names': 'error' },
  },
);
