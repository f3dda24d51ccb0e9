import { readJsonFile, valueAt } from '../../../core/settings/jsonFile';
import { SettingsEditor } from '../../../core/settings/settingsEditor';
import { BUS_TOOLS } from '../../setup/clientSetup';
import { TOOL_PREFIX } from '../settings';
import type { PluginFolder } from './pluginFolder';

const ID = 'setup:claude-code';
const PATH = ['permissions', 'allow'];

export const BUS_ALLOW_RULES = BUS_TOOLS.map((name) => TOOL_PREFIX + name);

export function missingAllowRules(settingsPath: string): string[] {
  const present = valueAt(readJsonFile(settingsPath).value, PATH);
  return BUS_ALLOW_RULES.filter((rule) => !(Array.isArray(present) && present.includes(rule)));
}

/** Adds the rules that are missing, or takes out those that setup added. `rules` are then ours. Nothing is saved yet. */
export function editAllowRules({ editRecord, userSettings: file, readReceipt }: PluginFolder, isAllowed: boolean) {
  const editor = new SettingsEditor(editRecord);
  const ours = () => editor.edits(ID).filter((edit) => edit.file === file);
  const editOf = (value: string) => ({ file, action: 'add' as const, path: PATH, value });
  const { rules = [], created, blankText } = readReceipt()?.allowed ?? {};
  // The receipt stays with the plugin, so it decides where the record is of another state folder or another installation.
  editor.forget(ours().filter(({ value }) => !rules.includes(value as string)));
  const existingSteps = created ? Number(created === 'allow') : PATH.length;
  for (const rule of rules.filter((each) => !ours().some(({ value }) => value === each)))
    editor.adopt(ID, { ...editOf(rule), existingSteps }, created === 'file' ? null : blankText);

  if (isAllowed) for (const rule of missingAllowRules(file).reverse()) editor.make(ID, editOf(rule));
  else for (const edit of ours().reverse()) editor.undo(edit);
  return { editor, rules: [...new Set(ours().map(({ value }) => value as string))] };
}
