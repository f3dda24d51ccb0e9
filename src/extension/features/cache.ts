import * as vscode from 'vscode';
import { clientFootprint } from '../../clients/footprint';
import { realPathOf } from '../../core/base/paths';
import { MAX_WARMED_FILES, renderWarm, warm } from '../../core/cache/files/warm';
import { FileAccess } from '../../core/workspace/access';
import { expandPaths } from '../../core/workspace/glob';
import type { Commands } from '../editor';
import { chooseLabel, confirm } from '../prompts';
import { asText } from '../text';
import { clicked, type Row } from '../views/liveView';

const LISTING_TIMEOUT_MS = 60_000;

function folderIn(argument: Row | vscode.Uri | undefined): string | undefined {
  if (argument instanceof vscode.Uri) return realPathOf(argument.fsPath);
  return argument?.contextValue === 'folder' ? argument.target : undefined;
}

export const cacheCommands: Commands = {
  async warmFolder({ hub, folders, settings, runtimeFolder }, argument?: Row | vscode.Uri) {
    const [first, ...others] = folders();
    if (!first) throw new Error('Open a folder first.');
    const given = folderIn(argument);
    const folder = given ?? (others.length > 0 ? await chooseLabel(folders(), 'Which folder?') : first);
    const footprint = clientFootprint(process.env);
    const access = new FileAccess({ env: process.env, roots: [first, ...others], settings: settings(), footprint });

    const options = { location: vscode.ProgressLocation.Notification, title: 'Warming the cache', cancellable: true };
    const result = await vscode.window.withProgress(options, async (progress, token) => {
      const listing = { runtimeFolder, footprint, env: process.env, timeoutMs: LISTING_TIMEOUT_MS };
      let reported = 0;
      return warm(await expandPaths(access, [folder], listing), {
        maxFiles: MAX_WARMED_FILES,
        hub,
        onProgress(done, total) {
          progress.report({ increment: (100 * (done - reported)) / total, message: `${done} of ${total} files` });
          reported = done;
        },
        isStopped: () => token.isCancellationRequested,
      });
    });
    vscode.window.setStatusBarMessage(asText(renderWarm({ ...result, failures: [] }), 200), 8000);
  },

  forgetFiles: ({ hub }, row: Row) => hub.call('clearCache', { folders: [clicked(row).target ?? ''] }),

  async clearCache({ hub, folders }) {
    await confirm("Clear this workspace's cache? No file is touched; agents' next reads are whole.", 'Clear');
    await hub.call('clearCache', { folders: folders() });
  },
};
