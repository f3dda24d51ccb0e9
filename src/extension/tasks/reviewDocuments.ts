// A task's change in VS Code's own diff editors. Each side is a read-only document out of one of git's trees.
import * as vscode from 'vscode';
import * as z from 'zod';
import { formatBytes } from '../../core/base/text';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { diffOf } from '../../core/work/diff';
import { MAX_SHOWN_FILE_BYTES } from '../../core/work/patch';
import { findBlobs } from '../../core/workspace/objects';
import { Repository } from '../../core/workspace/repository';
import type { Editor } from '../editor';
import { asText } from '../text';
import { keyOfTask } from './states';
import { assertTrusted, workIn } from './workspaceWork';

const REVIEW_SCHEME = 'agent-oracle-review';

const sourceSchema = z.object({
  folder: z.string(),
  tree: z.string().regex(/^[0-9a-f]+$/),
  isBinary: z.boolean(),
  /** Set on the side that takes comments. A deleted file has only its old side, whose lines the worker no longer has. */
  comments: z.object({ taskKey: z.string(), hasLines: z.boolean() }).optional(),
});

export function sourceOf({ scheme, path, query }: vscode.Uri) {
  return scheme === REVIEW_SCHEME ? { path: path.slice(1), ...sourceSchema.parse(JSON.parse(query)) } : undefined;
}

/** The task of each review that has been opened, by the title of its tab. */
const reviewed = new Map<string, string>();

export function taskInActiveReview(): string | undefined {
  const label = vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? '';
  return [...reviewed].find(([title]) => label.startsWith(title))?.[1];
}

export function registerReviewDocuments({ own, setContext }: Editor): void {
  async function provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    assertTrusted();
    const { folder = '', tree, path, isBinary } = sourceOf(uri) ?? {};
    const repository = new Repository(folder, process.env);
    const object = `${tree ?? ''}:${path ?? ''}`;
    const [blob] = await findBlobs(repository, [object]);
    if (!blob) return `Submodule at ${await repository.line(['rev-parse', object])}\n`;
    if (isBinary) return `Binary file ${blob.id}\n`;
    if (blob.size > MAX_SHOWN_FILE_BYTES) return `Too large to show: ${formatBytes(blob.size)}, ${blob.id}\n`;
    return repository.run(['cat-file', 'blob', blob.id]);
  }
  own(vscode.workspace.registerTextDocumentContentProvider(REVIEW_SCHEME, { provideTextDocumentContent }));
  const noteTab = () => setContext('isReviewing', taskInActiveReview() !== undefined);
  own(vscode.window.tabGroups.onDidChangeTabs(noteTab));
  own(vscode.window.tabGroups.onDidChangeTabGroups(noteTab));
}

/** With `path`, only that file. */
export async function openReview(
  editor: Editor,
  task: TaskView,
  { sinceReview = false, path = '' } = {},
): Promise<void> {
  const { change, folder, problem = '', of } = await diffOf(workIn(editor, task.project), task.id, { sinceReview });
  if (!change || !folder) throw new Error(`There is no diff. ${problem}`);
  const files = path ? change.files.filter((file) => file.path === path) : change.files;
  if (files.length === 0)
    return void vscode.window.showInformationMessage(
      sinceReview ? 'Nothing is new since the last review.' : 'It has changed no file.',
    );

  const takesComments = of === 'submission' && task.status === 'review';
  const resources = files.map((file) => {
    const uriOf = (tree: string, name: string, isCommented: boolean) => {
      const comments =
        takesComments && isCommented ? { taskKey: keyOfTask(task), hasLines: file.status !== 'deleted' } : undefined;
      const source: z.input<typeof sourceSchema> = { folder, tree, isBinary: file.added === undefined, comments };
      return vscode.Uri.from({ scheme: REVIEW_SCHEME, path: `/${name}`, query: JSON.stringify(source) });
    };
    const before =
      file.status === 'added' ? undefined : uriOf(change.base, file.oldPath ?? file.path, file.status === 'deleted');
    const after = file.status === 'deleted' ? undefined : uriOf(change.tree, file.path, true);
    return [after ?? before, before, after];
  });
  const title = asText(`Review ${task.id}${sinceReview ? ', what is new' : ''}: ${path || task.title}`, 60);
  reviewed.set(title, task.id);
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
