import { basename, join, relative, sep } from 'node:path';
import * as vscode from 'vscode';
import { isInside } from '../../core/files/paths';
import { count, formatBytes } from '../../core/wording';
import type { ResultOf } from '../../hub/protocol';
import type { Editor } from '../editor';
import { liveView, type Row } from './liveView';

type CachedFile = ResultOf<'cachedFiles'>[number];

/** A folder with more files than this starts closed. */
const MOST_FILES_OPEN = 30;

export function registerFilesView(editor: Editor): void {
  liveView(editor, 'files', ['files'], async (view) => {
    const folders = editor.folders();
    const files = [
      ...new Map((await editor.hub.call('cachedFiles', { folders })).map((file) => [file.path, file])).values(),
    ];
    view.description = files.length > 0 ? count(files.length, 'file') : undefined;
    const [only] = folders;
    if (only && folders.length === 1) return rowsIn(only, files);
    return folders.flatMap((folder) => {
      const inside = files.filter(({ path }) => isInside(path, folder));
      return inside.length > 0 ? [folderRow(folder, inside, folder)] : [];
    });
  });
}

function rowsIn(folder: string, files: CachedFile[], root = folder): Row[] {
  const subfolders = new Map<string, CachedFile[]>();
  const here: CachedFile[] = [];
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path))) {
    const [first = '', ...rest] = relative(folder, file.path).split(sep);
    if (rest.length === 0) here.push(file);
    else if (!subfolders.get(first)?.push(file)) subfolders.set(first, [file]);
  }
  return [
    ...[...subfolders].map(([name, inside]) => folderRow(join(folder, name), inside, root)),
    ...here.map((file) => fileRow(file, root)),
  ];
}

function folderRow(path: string, files: CachedFile[], root: string): Row {
  const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  return {
    id: `${root}\0${path}`,
    label: basename(path),
    description: count(files.length, 'file'),
    resourceUri: vscode.Uri.file(path),
    iconPath: vscode.ThemeIcon.Folder,
    collapsibleState: files.length > MOST_FILES_OPEN ? Collapsed : Expanded,
    children: () => rowsIn(path, files, root),
  };
}

function fileRow({ path, size, reads, hits }: CachedFile, root: string): Row {
  const resourceUri = vscode.Uri.file(path);
  return {
    id: `${root}\0${path}`,
    label: basename(path),
    description: `${formatBytes(size)} · ${count(hits, 'hit')}`,
    tooltip: `${path}\n${count(reads, 'read')}, ${hits} of them shortened`,
    resourceUri,
    iconPath: vscode.ThemeIcon.File,
    command: { command: 'vscode.open', title: 'Open', arguments: [resourceUri] },
  };
}
