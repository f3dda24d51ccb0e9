import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { ignoreFailure } from '../../core/base/errors';
import { listFolder } from '../../core/base/paths';
import { cachedUntilChanged } from '../../core/base/stamp';
import { readJsonFile } from '../../core/settings/jsonFile';
import type { PermissionRule } from '../../core/workspace/permissions';
import type { ClientSettings } from '../client';
import { commandRule, pathRule, type Bases } from './permissions';

export const PLUGIN_NAME = 'oracle';
export const SERVER_NAME = 'hub';
/** The tool that the hooks call. It is not listed, so no model can. */
export const HOOK_TOOL = 'hook';
/** What Claude Code puts before the name of each of the plugin's tools. */
export const TOOL_PREFIX = `mcp__plugin_${PLUGIN_NAME}_${SERVER_NAME}__`;

/** As Claude Code reads the variable, which is without expanding `~`. */
export const claudeConfigFolder = (env: Environment): string =>
  resolve(env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude'));

const MANAGED_FOLDER =
  { darwin: '/Library/Application Support/ClaudeCode', win32: 'C:\\Program Files\\ClaudeCode' }[
    process.platform as string
  ] ?? '/etc/claude-code';

/** An administrator's settings: those on this machine, and Claude Code's copy of those that it fetches. */
export function managedSettingsFiles(configFolder: string): string[] {
  const dropIns = join(MANAGED_FOLDER, 'managed-settings.d');
  return [
    join(MANAGED_FOLDER, 'managed-settings.json'),
    ...listFolder(dropIns).flatMap((name) => (name.endsWith('.json') ? [join(dropIns, name)] : [])),
    join(configFolder, 'remote-settings.json'),
  ];
}

const strings = z.array(z.string().catch('')).catch([]);
const settingsSchema = z.object({
  permissions: z.object({ deny: strings, ask: strings }).catch({ deny: [], ask: [] }),
  hooks: z
    .object({ PostToolUse: z.array(z.object({ matcher: z.string().catch(''), hooks: z.array(z.unknown()) })) })
    .catch({ PostToolUse: [] }),
});
const installedPluginsSchema = z.object({
  plugins: z.record(z.string(), z.array(z.object({ installPath: z.string() }))),
});

interface SettingsFile {
  rules: PermissionRule[];
  /** The matchers of its PostToolUse hooks. */
  matchers: string[];
}

/** What Claude Code's settings files say, as they are now. Settings given on its command line are out of our sight. */
export class ClaudeSettings implements ClientSettings {
  private readonly files: (() => SettingsFile)[];
  private readonly pluginMatchers: () => string[];

  constructor(configFolder: string, projectFolders: string[]) {
    const live = (settingsFolder: string, ...parts: string[]) => {
      const path = resolve(settingsFolder, ...parts);
      return cachedUntilChanged(path, () => readSettings(path, { settingsFolder, projectFolders }));
    };
    this.files = [
      live(configFolder, 'settings.json'),
      ...projectFolders.flatMap((folder) => [
        live(folder, '.claude', 'settings.json'),
        live(folder, '.claude', 'settings.local.json'),
      ]),
      ...managedSettingsFiles(configFolder).map((path) =>
        live(path.startsWith(MANAGED_FOLDER) ? MANAGED_FOLDER : configFolder, path),
      ),
    ];

    const installed = join(configFolder, 'plugins', 'installed_plugins.json');
    this.pluginMatchers = cachedUntilChanged(installed, () => {
      const skills = [configFolder, ...projectFolders.map((folder) => join(folder, '.claude'))].map((at) =>
        join(at, 'skills'),
      );
      const plugins = [
        ...skills.flatMap((folder) =>
          listFolder(folder).flatMap((name) => (name === PLUGIN_NAME ? [] : [join(folder, name)])),
        ),
        ...Object.values(installedPluginsSchema.safeParse(readJsonFile(installed).value).data?.plugins ?? {})
          .flat()
          .map(({ installPath }) => installPath),
      ];
      return plugins.flatMap(matchersOfPlugin);
    });
  }

  rules(): PermissionRule[] {
    return this.files.flatMap((file) => file().rules);
  }

  hasOtherHookOn(tool: string): boolean {
    return [...this.files.flatMap((file) => file().matchers), ...this.pluginMatchers()].some((matcher) =>
      matches(matcher, tool),
    );
  }
}

function readSettings(path: string, bases: Bases): SettingsFile {
  const { value } = readJsonFile(path);
  const { permissions } = settingsSchema.parse(value);
  const rules = (['deny', 'ask'] as const).flatMap((kind) =>
    permissions[kind].flatMap((text) => pathRule(kind, text, bases) ?? commandRule(kind, text) ?? []),
  );
  return { rules, matchers: matchersIn(value) };
}

const matchersIn = (settings: unknown): string[] =>
  (settingsSchema.safeParse(settings).data?.hooks.PostToolUse ?? [])
    .filter(({ hooks }) => hooks.length > 0)
    .map(({ matcher }) => matcher);

/** Besides the usual file, a plugin's manifest may hold hooks or name more files. */
function matchersOfPlugin(folder: string): string[] {
  const declared = [
    join('hooks', 'hooks.json'),
    readJsonFile(join(folder, '.claude-plugin', 'plugin.json')).value.hooks,
  ].flat();
  return declared.flatMap((hooks) =>
    typeof hooks === 'string'
      ? matchersIn(readJsonFile(join(folder, hooks)).value)
      : [...matchersIn(hooks), ...matchersIn({ hooks })],
  );
}

function matches(matcher: string, tool: string): boolean {
  if (/^[\w\s|,-]+$/.test(matcher)) return matcher.split(/[\s|,]+/).includes(tool);
  return ignoreFailure(() => new RegExp(matcher).test(tool)) ?? true; // Such as "*", which is no valid pattern.
}
