import * as vscode from 'vscode';
import type { Topic } from '../../hub/protocol';
import type { Editor } from '../editor';

export interface Row extends Partial<vscode.TreeItem> {
  children?: () => Row[] | Promise<Row[]>;
}

/** A tree whose top rows are loaded again whenever the hub says that they may have changed. */
export function liveView(
  editor: Editor,
  id: string,
  topics: Topic[],
  load: (view: vscode.TreeView<Row>) => Promise<Row[]>,
) {
  let rows: Row[] = [];
  const changed = editor.own(new vscode.EventEmitter<undefined>());
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (row) => Object.assign(new vscode.TreeItem(''), row),
    getChildren: (row) => (row ? row.children?.() : rows),
  };
  editor.trees.set(id, treeDataProvider);
  const view = editor.own(vscode.window.createTreeView(`agentOracle.${id}`, { treeDataProvider }));
  const refresh = editor.follow(topics, async () => {
    rows = await load(view);
    changed.fire(undefined);
  });
  return { view, refresh };
}

/** Labels turn "$(name)" into an icon. An agent's words must stay words. */
export const plainLabel = (text: string): string => text.replaceAll('$(', '$\u200b(');
