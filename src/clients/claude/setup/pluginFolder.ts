import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../../core/base/environment';
import { readJsonFile } from '../../../core/settings/jsonFile';
import { claudeConfigFolder, PLUGIN_NAME } from '../settings';

const receiptSchema = z.object({
  version: z.string(),
  installedBy: z.string().optional(),
  /** The topmost folder that setup had to make. */
  createdFolder: z.string().optional(),
  /** What setup added to the user's settings. */
  allowed: z
    .object({
      rules: z.array(z.string()),
      /** The outermost thing that was not there before. */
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
    readReceipt: () => receiptSchema.safeParse(readJsonFile(receiptPath).value).data,
  };
}

export type PluginFolder = ReturnType<typeof pluginFolder>;
