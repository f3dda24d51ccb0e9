import { statSync } from 'node:fs';
import * as vscode from 'vscode';
import { isInside, realPathOf, resolveGiven } from '../../core/base/paths';

/** Opens a path from an agent's text, if it is a file in one of `folders`. The first that has it wins. */
export async function openLinkedFile(folders: string[], path: string, line = 1): Promise<void> {
  const file = folders
    .map((folder) => realPathOf(resolveGiven(folder, path)))
    .filter((real) => folders.some((folder) => isInside(real, folder)))
    .find((real) => statSync(real, { throwIfNoEntry: false })?.isFile());
  if (!file) throw new Error(`${path} is not a file of this project.`);
  const start = new vscode.Position(Math.max(0, line - 1), 0);
  await vscode.window.showTextDocument(vscode.Uri.file(file), { selection: new vscode.Range(start, start) });
}
