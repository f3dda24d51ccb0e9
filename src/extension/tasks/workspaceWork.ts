// The editor's way to a task's files. All of it runs git or the project's commands, and so needs a trusted workspace.
import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { Refusal } from '../../core/base/errors';
import type { Settings } from '../../core/settings/schema';
import type { WorkContext } from '../../core/work/context';
import { findPlace } from '../../core/workspace/worktree';
import type { HubClient } from '../../hub/client';
import { personsWorkContext } from '../../hub/workContext';
import type { Editor } from '../editor';
import { asText } from '../text';

/** The runners remember which files they have hashed, which makes a second look at them cheap. */
const contexts = new WeakMap<Settings, WorkContext>();

export function assertTrusted(): void {
  if (!vscode.workspace.isTrusted)
    throw new Refusal('untrusted', 'This runs git or commands of the project, so it needs a trusted workspace.');
}

/** At the workspace's folder of that project, or else at its first. */
export function workIn(editor: Editor, project?: string): WorkContext {
  assertTrusted();
  const settings = editor.settings();
  const folders = editor.folders();
  const folder = folders.find((at) => findPlace(at).project === project) ?? project ?? folders[0] ?? homedir();
  const { signal } = new AbortController();
  const shared =
    contexts.get(settings) ?? personsWorkContext(editor.hub, { env: process.env, settings, folder, signal });
  contexts.set(settings, shared);
  const place = folders.length > 0 || project ? findPlace(folder) : undefined;
  const hub: Pick<HubClient, 'call'> = {
    call: (name, input, options) => editor.hub.call(name, input, { ...options, place }),
  };
  return { ...shared, hub, folder };
}

/** Shows the steps of `action` in a notification, from which it can be cancelled. */
export async function withProgress<Result>(
  work: WorkContext,
  title: string,
  action: (work: WorkContext) => Promise<Result>,
): Promise<Result> {
  const options = { location: vscode.ProgressLocation.Notification, title: asText(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    const controller = new AbortController();
    token.onCancellationRequested(() => controller.abort());
    return action({
      ...work,
      signal: controller.signal,
      onProgress: (step) => progress.report({ message: asText(step) }),
    });
  });
}
