import { existsSync } from 'node:fs';
import { delimiter, dirname } from 'node:path';
import * as vscode from 'vscode';
import { writeWhereDifferent } from '../../clients/runtime';
import {
  hasShellCommand,
  installShellCommand,
  removeShellCommand,
  shellCommandFolder,
} from '../../clients/shellCommand';
import { shimFiles, shimPaths } from '../../clients/shims';
import { describeError } from '../../core/base/errors';
import { VERSION } from '../../core/base/version';
import { findProgram } from '../../core/workspace/programs';
import type { Commands, Editor } from '../editor';

/** Puts `oracle` on PATH in the editor's terminals, and after an update renews the one for other shells. */
export function provideCommandLine({ context, machineState, runtimeFolder, hub, log }: Editor): void {
  // This folder stays the same across updates, and so does the PATH of a terminal that is already open.
  const folder = vscode.Uri.joinPath(context.globalStorageUri, 'bin').fsPath;
  const variables = context.environmentVariableCollection;
  variables.description = 'Adds the `oracle` command.';
  // Last, so that the user's own comes first. Twice, since a login shell's profile may replace PATH.
  variables.append('PATH', delimiter + folder, { applyAtProcessCreation: true, applyAtShellIntegration: true });

  const build = `${VERSION} in ${runtimeFolder} on ${process.execPath}`;
  const isCurrent = machineState.get('shims') === build;
  try {
    if (!isCurrent || !shimPaths(folder).every((path) => existsSync(path)))
      writeWhereDifferent(shimFiles(folder, runtimeFolder, process.env));
    if ((!isCurrent || !existsSync(hub.state.runtime)) && hasShellCommand(process.env))
      installShellCommand(process.env);
    void machineState.update('shims', build);
  } catch (error) {
    log.error(`The command for terminals could not be written: ${describeError(error)}`);
  }
}

export const commandLineCommands: Commands = {
  installCommand() {
    installShellCommand(process.env);
    const folder = shellCommandFolder(process.env);
    const found = findProgram('oracle', process.env);
    const hindrance = found
      ? dirname(found) !== folder && `Your PATH finds ${found} instead.`
      : 'Add that folder to your PATH.';
    void vscode.window.showInformationMessage(`The command is installed in ${folder}. ${hindrance || ''}`.trim());
  },

  uninstallCommand() {
    const outcome = removeShellCommand(process.env) ? 'was removed from' : 'was not installed in';
    void vscode.window.showInformationMessage(`The command ${outcome} ${shellCommandFolder(process.env)}.`);
  },
};
