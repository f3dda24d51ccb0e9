import { hostname } from 'node:os';
import * as vscode from 'vscode';

/**
 * What the extension remembers of the machine that it runs on. VS Code keeps one `globalState` for the person's own computer
 * and all the remote machines that they open from it, so each remote one gets keys of its own.
 */
export function createMachineState({ globalState }: vscode.ExtensionContext) {
  const { remoteName } = vscode.env;
  // WSL's distributions all have the computer's name.
  const prefix = remoteName ? `${remoteName}/${process.env.WSL_DISTRO_NAME ?? hostname()}/` : '';
  return {
    get: (key: string): unknown => globalState.get(prefix + key),
    update: (key: string, value: unknown) => globalState.update(prefix + key, value),
  };
}
