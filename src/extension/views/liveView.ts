import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { ChangeTopic } from '../../hub/protocol';
import type { Editor } from '../editor';
import { icon } from '../text';

export interface Row extends Partial<vscode.TreeItem> {
  /** The name, id or path that a command on this row is about. */
  target?: string;
  /** A function is called only once the row is opened. Each load must make it anew, or the view counts as unchanged. */
  children?: Row[] | (() => Row[] | Promise<Row[]>);
  startsOpen?: boolean;
}

const childrenOf = ({ children }: Row) => (typeof children === 'function' ? children() : children);

/** A tree whose top rows are loaded again whenever the hub says that they may have changed. Returns what does that at once. */
export function liveView(
  editor: Editor,
  id: string,
  topics: ChangeTopic[],
  load: (view: vscode.TreeView<Row>) => Promise<Row[]>,
): () => void {
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  let rows: Row[] = [];
  const changed = editor.own(new vscode.EventEmitter<undefined>());
  const treeDataProvider: vscode.TreeDataProvider<Row> = {
    onDidChangeTreeData: changed.event,
    getTreeItem: (row) =>
      Object.assign(new vscode.TreeItem('', row.children ? (row.startsOpen ? Expanded : Collapsed) : None), {
        accessibilityInformation: {
          label: [row.label, row.description].filter((part) => typeof part === 'string').join(', '),
        },
        ...row,
      }),
    getChildren: (row) => (row ? childrenOf(row) : rows),
  };
  editor.trees.set(id, treeDataProvider);
  const view = editor.own(vscode.window.createTreeView(`agentOracle.${id}`, { treeDataProvider }));
  editor.views.set(id, view);
  const show = (shown: Row[]) => {
    // A redraw takes the buttons from under the pointer, and most of what agents do changes no row.
    if (isDeepStrictEqual(shown, rows)) return;
    rows = shown;
    changed.fire(undefined);
  };
  const reload = editor.follow(topics, async () => show(await load(view)));
  // The welcome text then says why. A hub that has only crashed is back before that would help.
  editor.own(
    editor.hub.disconnected.on((error) => {
      if (error) show([]);
    }),
  );
  return reload;
}

/** What a command was given. It is null for a row that was redrawn under the click. */
export function clicked<Argument>(argument: Argument | null): Argument {
  if (argument === null) throw new Error('That row changed as you clicked it. Try again.');
  return argument;
}

/** The last row of a list that has more. Its command raises the limit stored under `list`. */
export const moreRow = (list: string): Row => ({
  label: 'Load More…',
  iconPath: icon('ellipsis'),
  command: { command: 'agentOracle.loadMore', title: 'Load More', arguments: [list] },
});

export const openCommand = (command: string, ...args: unknown[]): vscode.Command => ({
  command,
  title: 'Open',
  arguments: args,
});
