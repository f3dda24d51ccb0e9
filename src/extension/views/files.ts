import { basename } from 'node:path';
import * as vscode from 'vscode';
import { folderNamer, realPathOf } from '../../core/base/paths';
import { count, formatBytes } from '../../core/base/text';
import { twinsOf } from '../../core/workspace/worktree';
import type { Editor } from '../editor';
import { asFacts, asText } from '../text';
import { liveView, moreRow, openCommand, type Row } from './liveView';

/** A folder with more files than this starts closed. */
const MAX_FILES_OPEN = 30;
const ROWS_PER_PAGE = 4;
const PAUSED = 'Shortening is paused: agents get every result whole.';

export function registerFilesView(editor: Editor): void {
  let shown: vscode.TreeView<Row> | undefined;
  // A message would hide the welcome text, which says why there is no hub.
  editor.own(
    editor.hub.disconnected.on((error) => {
      if (error && shown) shown.message = undefined;
    }),
  );
  liveView(editor, 'files', ['files', 'agents'], async (view) => {
    shown = view;
    const own = editor.folders();
    const sized = await Promise.all(
      [
        ...new Set([...own, ...own.flatMap((folder) => twinsOf(folder).filter((twin) => twin !== realPathOf(folder)))]),
      ].map(async (path) => ({ path, ...(await editor.hub.call('cacheSize', { folders: [path] })) })),
    );
    // A task's agent reads in a worktree of its own.
    const roots = sized.filter(({ path, files }) => own.includes(path) || files > 0);
    const [only] = roots;
    const sum = (key: 'files' | 'size') => roots.reduce((total, root) => total + root[key], 0);
    const isPaused = !editor.settings().shortenResults;
    const total = sum('files') > 0 && `${count(sum('files'), 'file')}, ${formatBytes(sum('size'))}`;
    view.description = asFacts([isPaused && 'paused', total]);
    view.message = isPaused ? PAUSED : undefined;
    if (only && roots.length === 1) return rowsIn(editor, only.path, only.path);
    const nameOf = folderNamer(roots.map(({ path }) => path));
    return roots
      .filter(({ files }) => files > 0)
      .map((root) => ({ ...folderRow(editor, root, root.path), label: asText(nameOf(root.path)) }));
  });
}

async function rowsIn(editor: Editor, folder: string, root: string): Promise<Row[]> {
  const { hub, viewState } = editor;
  const { folders, files, hasMore } = await hub.call('cachedFolder', {
    folder,
    limit: ROWS_PER_PAGE * viewState.limitOf(folder),
  });
  const holdings = files.length > 0 ? await hub.call('holdings', { paths: files.map(({ path }) => path) }) : [];
  const fileRows = files.map(({ path, size, reads, hits, isChanged }): Row => {
    const holders = [...new Set(holdings.filter((holding) => holding.path === path).map(({ agent }) => agent))].join(
      ', ',
    );
    const resourceUri = vscode.Uri.file(path);
    return {
      id: `${root} ${path}`,
      target: path,
      label: asText(basename(path)),
      description: asFacts([isChanged && 'changed', formatBytes(size), count(hits, 'hit'), holders]),
      tooltip: [
        path,
        `${count(reads, 'read')}, ${hits} of them shortened`,
        holders && `Held by ${holders}`,
        isChanged && 'Changed since it was last read',
      ]
        .filter(Boolean)
        .join('\n'),
      resourceUri,
      iconPath: vscode.ThemeIcon.File,
      contextValue: holders ? 'file.held' : 'file',
      command: openCommand('vscode.open', resourceUri),
    };
  });
  return [
    ...folders.map((inner) => folderRow(editor, inner, root)),
    ...fileRows,
    ...(hasMore ? [moreRow(folder)] : []),
  ];
}

const folderRow = (
  editor: Editor,
  { path, files, size }: { path: string; files: number; size: number },
  root: string,
): Row => ({
  id: `${root} ${path}`,
  target: path,
  label: asText(basename(path)),
  description: `${count(files, 'file')} · ${formatBytes(size)}`,
  resourceUri: vscode.Uri.file(path),
  iconPath: vscode.ThemeIcon.Folder,
  contextValue: 'folder',
  startsOpen: files <= MAX_FILES_OPEN,
  children: () => rowsIn(editor, path, root),
});
