import * as vscode from 'vscode';
import { describeError } from '../core/errors';
import { realPathOf } from '../core/files/paths';
import { findWorkplace } from '../core/project/worktree';
import { HubClient, isStopped } from '../hub/client';
import type { Topic } from '../hub/protocol';

/** What the `when` clauses in package.json can ask. */
interface ContextKeys {
  hub: 'connected' | 'stopped' | 'failed';
  claudeConnected: boolean;
}

export type Editor = ReturnType<typeof createEditor>;

/** What every feature of the extension is handed. */
export function createEditor(context: vscode.ExtensionContext) {
  const own = <Resource extends vscode.Disposable>(resource: Resource) => {
    context.subscriptions.push(resource);
    return resource;
  };
  const log = own(vscode.window.createOutputChannel('Agent Oracle', { log: true }));
  const setContext = <Key extends keyof ContextKeys>(key: Key, value: ContextKeys[Key]) =>
    void vscode.commands.executeCommand('setContext', `agentOracle.${key}`, value);

  /** Real paths, as the hub knows them. */
  const folders = () =>
    (vscode.workspace.workspaceFolders ?? [])
      .filter(({ uri }) => uri.scheme === 'file')
      .map(({ uri }) => realPathOf(uri.fsPath));

  const runtimeFolder = context.asAbsolutePath('dist');
  const hub = new HubClient({
    env: process.env,
    runtimeFolder,
    introduce: () => ({ role: 'person', watches: true, place: folders().map(findWorkplace)[0] }),
  });
  own({ dispose: () => hub.close() });

  let reported: string | undefined;
  hub.connected.on(() => {
    reported = undefined;
    setContext('hub', 'connected');
    log.info(`Connected to the hub. Its own log is ${hub.state.log}`);
  });
  hub.disconnected.on((error) => {
    if (error === undefined || describeError(error) === reported) return;
    reported = describeError(error);
    setContext('hub', isStopped(error) ? 'stopped' : 'failed');
    log.error(reported);
  });

  /** Runs `refresh` on each new connection and whenever the hub says that one of `topics` has changed. */
  function follow(topics: Topic[], refresh: () => Promise<unknown>): () => void {
    let [isRunning, isStale] = [false, false];
    const run = () => {
      isStale = true;
      if (isRunning || !hub.isConnected) return;
      [isRunning, isStale] = [true, false];
      void refresh()
        .catch((error: unknown) => log.error(describeError(error)))
        .finally(() => {
          isRunning = false;
          if (isStale) run();
        });
    };
    own(hub.connected.on(run));
    own(
      hub.events.on((event) => {
        if (event.type === 'changed' && topics.includes(event.topic)) run();
      }),
    );
    own(vscode.workspace.onDidChangeWorkspaceFolders(run));
    return run;
  }

  /** Each view's tree, by its id. */
  const trees = new Map<string, vscode.TreeDataProvider<object>>();

  return { trees, context, own, log, setContext, folders, runtimeFolder, hub, follow };
}
