import { existsSync } from 'node:fs';
import * as z from 'zod';
import { removeJsonValue, setJsonValue } from '../../../core/settings/jsonEdits';
import { parseJsonText, readJsonFile, readValidJsonFile, type JsonObject } from '../../../core/settings/jsonFile';
import { discardSettingsFile, writeSettingsText } from '../../../core/settings/textFile';
import { BUS_TOOLS } from '../../setup/clientSetup';
import { TOOL_PREFIX } from '../settings';
import type { Receipt } from './pluginFolder';

type Allowed = NonNullable<Receipt['allowed']>;

const PATH = ['permissions', 'allow'];
const permissionsSchema = z.looseObject({ allow: z.array(z.unknown()).optional() });
const permissionsOf = (settings: JsonObject) => permissionsSchema.safeParse(settings.permissions).data;

export const BUS_ALLOW_RULES = BUS_TOOLS.map((name) => TOOL_PREFIX + name);

export function missingAllowRules(settingsPath: string): string[] {
  const present = permissionsOf(readJsonFile(settingsPath).value)?.allow ?? [];
  return BUS_ALLOW_RULES.filter((rule) => !present.includes(rule));
}

/** The settings' new text and what to record for undoing it, or undefined if the rules are all there. */
export function planAllowRules(
  settingsPath: string,
  earlier: Allowed | undefined,
): { text: string; allowed: Allowed } | undefined {
  const { text, value } = readValidJsonFile(settingsPath);
  const rules = missingAllowRules(settingsPath);
  if (rules.length === 0) return undefined;
  const permissions = permissionsOf(value);
  const isBlank = !text.includes('{');
  const inFile = isBlank ? 'object' : !permissions ? 'permissions' : permissions.allow ? undefined : 'allow';
  const fresh: Omit<Allowed, 'rules'> = {
    created: existsSync(settingsPath) ? inFile : 'file',
    blankText: isBlank ? text : undefined,
  };
  return {
    text: rules.reduceRight((result, rule) => setJsonValue(result, [...PATH, 0], rule), text),
    allowed: { ...(earlier ?? fresh), rules: [...new Set([...(earlier?.rules ?? []), ...rules])] },
  };
}

/** Takes out the rules that setup added, and whatever it made to hold them if that is now empty. */
export function removeAllowRules(settingsPath: string, { rules, created, blankText }: Allowed): void {
  const original = readValidJsonFile(settingsPath).text;
  let text = original;
  const permissions = () => permissionsOf(parseJsonText(text).value);
  for (const rule of rules) {
    const index = permissions()?.allow?.indexOf(rule) ?? -1;
    if (index >= 0) text = removeJsonValue(text, [...PATH, index]);
  }
  if (created && permissions()?.allow?.length === 0) text = removeJsonValue(text, PATH);
  if (created && created !== 'allow' && Object.keys(permissions() ?? {}).length === 0)
    text = removeJsonValue(text, ['permissions']);

  const isAsWeMadeIt = blankText !== undefined && text.replace(blankText, '').replace(/\s/g, '') === '{}';
  if (isAsWeMadeIt && created === 'file') discardSettingsFile(settingsPath, text);
  else if (text !== original) writeSettingsText(settingsPath, isAsWeMadeIt ? blankText : text);
}
