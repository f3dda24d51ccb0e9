import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { describeError } from '../../core/base/errors';
import { SETTING_NAMES } from '../../core/settings/schema';
import { changeSetting } from '../../core/settings/settingsFile';
import type { Editor } from '../editor';

/**
 * Copies the person's changes in VS Code's settings to our settings file, which agents read with no editor open.
 * Only changes are copied, so that what `oracle config` set stands until the same setting is changed here.
 * A pause is also copied the other way, wherever it was made, so that its box never shows what is not so.
 */
export function mirrorSettings({ machineState, hub, own, settings, viewState, log }: Editor): void {
  const configuration = () => vscode.workspace.getConfiguration('agentOracle');
  /** What is being copied back to the editor's settings. */
  let copied: { value: false | undefined } | undefined;

  const copyChanges = () => {
    for (const name of SETTING_NAMES) {
      // The user's value alone: a workspace must not widen what may be read or run.
      const value = configuration().inspect(name)?.globalValue;
      if (JSON.stringify(value) === JSON.stringify(machineState.get(`setting.${name}`))) continue;
      try {
        // Our own copy may be out of date by the time that it arrives here.
        const isOwnCopy = name === 'shortenResults' && copied !== undefined && copied.value === value;
        if (!isOwnCopy) changeSetting(hub.state.settings, name, value);
        void machineState.update(`setting.${name}`, value);
      } catch (error) {
        void vscode.window.showWarningMessage(`Agent Oracle: ${describeError(error)}`);
      }
    }
  };

  const copyPauseBack = async () => {
    const isOn = settings().shortenResults;
    if (configuration().get('shortenResults') === isOn) return;
    copied = { value: isOn ? undefined : false };
    try {
      await configuration().update('shortenResults', copied.value, vscode.ConfigurationTarget.Global);
    } catch (error) {
      log.warn(`The editor's settings do not show whether shortening is paused. ${describeError(error)}`);
    } finally {
      copied = undefined;
    }
  };
  let copying = Promise.resolve();
  own(viewState.changed.on(() => void (copying = copying.then(copyPauseBack))));

  const showSettings = () => viewState.changed.fire();
  own(
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (!event.affectsConfiguration('agentOracle')) return;
      copyChanges();
      showSettings();
    }),
  );
  const path = hub.state.settings;
  const watcher = own(
    vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(dirname(path), basename(path))),
  );
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) own(event(showSettings));
  copyChanges();
  showSettings();
}
