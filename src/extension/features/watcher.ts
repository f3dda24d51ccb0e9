import * as vscode from 'vscode';
import { throttled } from '../../core/base/emitter';
import { describeError } from '../../core/base/errors';
import { realPathOf } from '../../core/base/paths';
import type { Editor } from '../editor';

const REPORT_DELAY_MS = 200;
/** Past this, as during an install, it is cheaper to have the hub look over all that it has cached here. */
const MAX_PATHS = 200;

/** Lets the hub refresh its caches early. A watcher misses changes, so no answer ever depends on this. */
export function lendFileWatcher({ own, hub, folders, log }: Editor): void {
  const changed = new Set<string>();
  const report = own(
    throttled(() => {
      const paths = changed.size > MAX_PATHS ? folders() : [...changed].map(realPathOf);
      changed.clear();
      if (hub.isConnected) hub.call('noteChanges', { paths }).catch((error: unknown) => log.warn(describeError(error)));
    }, REPORT_DELAY_MS),
  );
  const note = ({ fsPath }: vscode.Uri) => {
    if (changed.size <= MAX_PATHS) changed.add(fsPath);
    report.request();
  };
  const watcher = own(vscode.workspace.createFileSystemWatcher('**/*'));
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete]) own(event(note));
}
