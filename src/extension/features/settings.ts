import * as vscode from 'vscode';
import { describeError } from '../../core/base/errors';
import { SETTING_NAMES } from '../../core/settings/schema';
import { changeSetting } from '../../core/settings/settingsFile';
import type { Editor } from '../editor';

/**
 * Copies the person's changes in VS Code's settings to our settings file, which agents read with no editor open.
 * Only changes are copied, so that what `oracle config` set stands until the same setting is changed here.
 */
export function mirrorSettings({ context: { globalState }, hub, own }: Editor): void {
  const copyChanges = () => {
    const configuration = vscode.workspace.getConfiguration('agentOracle');
    for (const name of SETTING_NAMES) {
      // The user's value alone: a workspace must not widen what may be read or run.
      const value = configuration.inspect(name)?.globalValue;
      if (JSON.stringify(value) === JSON.stringify(globalState.get(`setting.${name}`))) continue;
      try {
        changeSetting(hub.state.settings, name, value);
        void globalState.update(`setting.${name}`, value);
      } catch (error) {
        void vscode.window.showWarningMessage(`Agent Oracle: ${describeError(error)}`);
      }
    }
  };
  own(
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration('agentOracle')) copyChanges();
    }),
  );
  copyChanges();
}
