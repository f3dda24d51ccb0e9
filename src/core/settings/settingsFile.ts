import { dirname } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../base/environment';
import { describeError, Refusal } from '../base/errors';
import { parseLabelled, splitCommaList } from '../base/operation';
import { makePrivateFolder } from '../base/replaceFile';
import { cachedUntilChanged } from '../base/stamp';
import { removeJsonValue, setJsonValue } from './jsonEdits';
import { readJsonFile, readValidJsonFile } from './jsonFile';
import { SETTING_NAMES, SETTINGS, type SettingName, type Settings } from './schema';
import { writeSettingsText } from './textFile';

/** The settings as they are now. Every process reads the file itself, so a change needs no hub to take effect. */
export function liveSettings(path: string, env: Environment, warn: (message: string) => void): () => Settings {
  return cachedUntilChanged(path, () => {
    const { settings, warnings } = loadSettings(path, env);
    for (const warning of warnings) warn(warning);
    return settings;
  });
}

/** A value that does not fit gives the default and a warning. */
export function loadSettings(path: string, env: Environment): { settings: Settings; warnings: string[] } {
  const { value: stored, problem } = readJsonFile(path);
  const warnings = problem ? [problem] : [];
  const entries = SETTING_NAMES.map((name) => {
    const { schema, variable } = SETTINGS[name];
    const override = variable && env[variable];
    try {
      if (override) return [name, parseLabelled(variable, schema, parseSettingText(name, override))];
      return [name, parseLabelled(name, schema, stored[name])];
    } catch (error) {
      warnings.push(`${describeError(error)} The default is used.`);
      return [name, schema.parse(undefined)];
    }
  });
  return { settings: Object.fromEntries(entries) as Settings, warnings };
}

/** Stores a value; undefined restores the default. */
export function changeSetting(path: string, name: SettingName, value: unknown): void {
  parseLabelled(name, SETTINGS[name].schema, value);
  const { text } = readValidJsonFile(path);
  const changed = value === undefined ? removeJsonValue(text, [name]) : setJsonValue(text, [name], value);
  if (changed === text) return;
  makePrivateFolder(dirname(path));
  writeSettingsText(path, changed);
}

export function settingNamed(name: string): SettingName {
  const known = SETTING_NAMES.find((candidate) => candidate === name);
  if (known) return known;
  throw new Refusal(
    'invalid_argument',
    `There is no setting "${name}".`,
    `The settings are: ${SETTING_NAMES.join(', ')}.`,
  );
}

/** A value as it is typed in a variable or on the command line. */
export function parseSettingText(name: SettingName, text: string): unknown {
  const usual: unknown = SETTINGS[name].schema.parse(undefined);
  if (typeof usual === 'boolean') return z.stringbool().safeParse(text.trim()).data ?? text;
  if (typeof usual === 'number') return text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
  if (typeof usual !== 'object') return text;
  try {
    return !Array.isArray(usual) || text.trimStart().startsWith('[') ? JSON.parse(text) : splitCommaList(text);
  } catch {
    return text;
  }
}
