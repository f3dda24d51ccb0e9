import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../../core/base/environment';
import { Refusal } from '../../../core/base/errors';
import { resolveFolder } from '../../../core/base/paths';
import { readJsonFile } from '../../../core/settings/jsonFile';
import { findStateFolder } from '../../../core/storage/stateFolder';
import { claudeConfigFolder, PLUGIN_NAME } from '../settings';

const receiptSchema = z.object({
  version: z.string(),
  installedBy: z.string().optional(),
  /** The groups of tools, if setup chose them. */
  tools: z.array(z.string()).optional(),
  /** The topmost folder that setup had to make. */
  createdFolder: z.string().optional(),
  /** Where setup moved what was in the plugin's place. */
  movedAside: z.string().optional(),
  /** What setup added to the user's settings. */
  allowed: z
    .object({
      rules: z.array(z.string()),
      /** From releases that kept no other record: the outermost thing that was not there before. */
      created: z.enum(['file', 'object', 'permissions', 'allow']).optional(),
      /** The file's text, if it held no JSON object yet. */
      blankText: z.string().optional(),
    })
    .optional(),
});

/** What setup did, kept inside the plugin so that it can be undone exactly. It also marks the folder as ours. */
export type Receipt = z.output<typeof receiptSchema>;

export function pluginFolder(env: Environment) {
  const config = claudeConfigFolder(env);
  const root = join(config, 'skills', PLUGIN_NAME);
  const receiptPath = join(root, 'agent-oracle.json');
  return {
    config,
    root,
    receiptPath,
    userSettings: join(config, 'settings.json'),
    editRecord: findStateFolder(env).tuned,
    readReceipt: () => receiptSchema.safeParse(readJsonFile(receiptPath).value).data,
  };
}

/** Claude Code takes such a value for a folder of that name in each project, so no one place would do for the plugin. */
export function assertConfigFolderIsExpanded({ CLAUDE_CONFIG_DIR: given }: Environment): void {
  if (!given || resolveFolder(given) === resolve(given)) return;
  const message = `CLAUDE_CONFIG_DIR is "${given}", which Claude Code does not expand.`;
  throw new Refusal('settings', message, `Set it to ${resolveFolder(given)} and try again.`);
}

export type PluginFolder = ReturnType<typeof pluginFolder>;
