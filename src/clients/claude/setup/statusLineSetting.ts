// A plugin cannot set the status line, so it goes into the user's own settings.
import { join } from 'node:path';
import { action } from '../../../core/base/actions';
import type { Environment } from '../../../core/base/environment';
import { ignoreFailure, Refusal } from '../../../core/base/errors';
import { IS_WINDOWS } from '../../../core/base/platform';
import { isJsonObject, readJsonFile, valueAt } from '../../../core/settings/jsonFile';
import type { MadeEdit, SettingEdit } from '../../../core/settings/reversibleEdits';
import { SettingsEditor } from '../../../core/settings/settingsEditor';
import { splitCommand } from '../../../core/workspace/commandLine';
import { serverCommand } from '../../runtime';
import { shellQuote, throughShell } from '../../setup/hookCommand';
import { settingsFilesFor } from './obstacles';
import { RUNTIME_FOLDER } from './pluginFiles';
import type { PluginFolder } from './pluginFolder';

const ID = 'setup:claude-code:statusLine';
const KEY = 'statusLine';

const scriptOf = ({ root }: PluginFolder) => join(root, RUNTIME_FOLDER, 'cli.js');
/** Git Bash and PowerShell both read a path in this form. */
const quoted = (path: string) => shellQuote(IS_WINDOWS ? path.replaceAll('\\', '/') : path);

function commandIn(file: string): string | undefined {
  const command = valueAt(readJsonFile(file).value, [KEY, 'command']);
  return typeof command === 'string' && command.trim() ? command : undefined;
}

/** If set-up wrote the command that is there: the user's own, which it runs first. */
function ourLine(plugin: PluginFolder): { kept?: string } | undefined {
  const [, rest] = commandIn(plugin.userSettings)?.split(`${quoted(scriptOf(plugin))} statusline`) ?? [];
  if (rest === undefined) return undefined;
  return { kept: ignoreFailure(() => splitCommand(rest))?.[1] };
}

/** Whether set-up or the user has put it there. */
export const hasStatusLine = (plugin: PluginFolder): boolean =>
  ourLine(plugin) !== undefined || /\boracle['"]? statusline\b/.test(commandIn(plugin.userSettings) ?? '');

function commandFor(plugin: PluginFolder, env: Environment, kept: string | undefined): string {
  const launcher = serverCommand(join(plugin.root, RUNTIME_FOLDER), env);
  if (!IS_WINDOWS)
    return `${throughShell(launcher, scriptOf(plugin))} statusline${kept ? ` --after ${shellQuote(kept)}` : ''}`;
  const isPlain = /\bnode\.exe$/i.test(launcher.command) && !launcher.env.ORACLE_HOME_DIR && !plugin.root.includes("'");
  if (isPlain && !kept) return `node ${quoted(scriptOf(plugin))} statusline`;
  throw new Refusal(
    'settings',
    'Claude Code may run the status line in Git Bash or in PowerShell, and no command for yours would suit both.',
    'Nothing was changed.',
    action('feedStatusLine'),
  );
}

/** What would set it, unless it is set. The rest of a status line that the user has, such as its padding, stays. */
export function statusLineEdit(plugin: PluginFolder, env: Environment): SettingEdit | undefined {
  if (hasStatusLine(plugin)) return undefined;
  const file = plugin.userSettings;
  // It refuses a file that cannot be edited safely.
  new SettingsEditor(plugin.editRecord).open(file);
  const kept = commandIn(file);
  const command = commandFor(plugin, env, kept);
  if (kept) return { file, action: 'set', path: [KEY, 'command'], value: command };
  return { file, action: 'set', path: [KEY], value: { type: 'command', command } };
}

/** Makes that edit, and gives the lines to show. */
export function setStatusLine(plugin: PluginFolder, edit: SettingEdit): string[] {
  const editor = new SettingsEditor(plugin.editRecord);
  editor.forget(recordedIn(editor, plugin));
  editor.make(ID, edit);
  editor.save();
  const winner = settingsFilesFor(plugin, process.cwd()).findLast(commandIn);
  return [
    `The status line shows your plan's limits${ourLine(plugin)?.kept ? ', under your own line' : ''}. It is set in ${edit.file}.`,
    ...(winner && winner !== edit.file ? [`The status line in ${winner} wins over it there.`] : []),
  ];
}

const recordedIn = (editor: SettingsEditor, { userSettings }: PluginFolder) =>
  editor.edits(ID).filter(({ file }) => file === userSettings);

/** Puts back what the user had. False if the status line is not one that set-up wrote, which is then left. */
export function unsetStatusLine(plugin: PluginFolder): boolean {
  const { userSettings: file, editRecord } = plugin;
  const line = ourLine(plugin);
  const editor = line ? new SettingsEditor(editRecord) : ignoreFailure(() => new SettingsEditor(editRecord));
  if (!editor || (!line && recordedIn(editor, plugin).length === 0)) return false;
  const isUndone = recordedIn(editor, plugin).some((edit) => editor.undo(edit));
  if (line && !isUndone) {
    // It has been edited since, or the record is in another state folder. The command itself says what it took the place of.
    const present = readJsonFile(file).value[KEY];
    const path = line.kept ? [KEY, 'command'] : [KEY];
    const replaced = line.kept && JSON.stringify(line.kept);
    const edit: MadeEdit = { file, action: 'set', path, value: null, existingSteps: path.length, replaced };
    editor.adopt(ID, edit);
    editor.undo(edit, () => isJsonObject(present));
  }
  editor.save();
  return line !== undefined;
}
