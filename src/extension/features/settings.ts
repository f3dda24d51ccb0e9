import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { describeError } from '../../core/base/errors';
import { readJsonFile } from '../../core/settings/jsonFile';
import { SETTING_NAMES } from '../../core/settings/schema';
import { changeSetting } from '../../core/settings/settingsFile';
import type { Editor } from '../editor';

const isSame = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/**
 * Keeps VS Code's settings and our settings file, which agents read with no editor open, the same. The person's changes here are
 * copied to the file, and whatever else changes the file is copied back.
 */
export function mirrorSettings({ machineState, hub, own, viewState, log }: Editor): void {
  const path = hub.state.settings;
  const configuration = () => vscode.workspace.getConfiguration('agentOracle');
  // The user's value alone: a workspace must not widen what may be read or run.
  const shown = (name: string) => configuration().inspect(name)?.globalValue;

  const copyChanges = () => {
    for (const name of SETTING_NAMES) {
      const value = shown(name);
      if (isSame(value, machineState.get(`setting.${name}`))) continue;
      try {
        // A copy from the file, by any window, may be out of date by the time that it arrives here.
        if (!isSame({ value }, machineState.get(`copied.${name}`))) {
          changeSetting(path, name, value);
          void machineState.update(`copied.${name}`, undefined);
        }
        void machineState.update(`setting.${name}`, value);
      } catch (error) {
        void vscode.window.showWarningMessage(`Agent Oracle: ${describeError(error)}`);
      }
    }
  };

  const copyBack = async () => {
    for (const name of SETTING_NAMES) {
      const { value: stored, problem } = readJsonFile(path);
      const value = stored[name];
      // What could not be copied to the file stays, for the person to correct.
      const isPending = !isSame(shown(name), machineState.get(`setting.${name}`));
      if (problem || isPending || isSame(value, shown(name))) continue;
      await machineState.update(`copied.${name}`, { value });
      await configuration().update(name, value, vscode.ConfigurationTarget.Global);
    }
  };
  let copying = Promise.resolve();
  const warn = (error: unknown) => log.warn(`The editor's settings may be out of date. ${describeError(error)}`);
  own(viewState.changed.on(() => void (copying = copying.then(copyBack).catch(warn))));

  const showSettings = () => viewState.changed.fire();
  own(
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration('agentOracle')) return;
      copyChanges();
      showSettings();
    }),
  );
  const watcher = own(
    vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(dirname(path), basename(path))),
  );
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) own(event(showSettings));
  copyChanges();
  showSettings();
}
