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
import { remember } from './reviewMemory';
import { keyOfTask } from './taskKeys';
import { assertTrusted, workIn } from './workspaceWork';

/** package.json activates on it, so that a diff which a reload restores waits for its documents. */
const REVIEW_SCHEME = 'agent-oracle-review';
const MAX_REMEMBERED_TABS = 100;

const sourceSchema = z.object({
  folder: z.string(),
  tree: z.string().regex(/^[0-9a-f]+$/),
  isBinary: z.boolean(),
  /** Set on the side that takes comments. A deleted file has only its old side, whose lines the worker no longer has. */
  comments: z.object({ taskKey: z.string(), hasLines: z.boolean() }).optional(),
});

export type Source = z.output<typeof sourceSchema> & { path: string };

export function sourceOf({ scheme, path, query }: vscode.Uri): Source | undefined {
  return scheme === REVIEW_SCHEME ? { path: path.slice(1), ...sourceSchema.parse(JSON.parse(query)) } : undefined;
}

/** The task of each review that has been opened, with the title of its tab. The tabs outlive a reload, and so must this. */
const reviewTabs = ({ context }: Editor) => context.workspaceState.get<[title: string, id: string][]>('reviewTabs', []);

export function taskInActiveReview(editor: Editor): string | undefined {
  const label = vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? '';
  return reviewTabs(editor).find(([title]) => label.startsWith(title))?.[1];
}

export async function textIn({ folder, tree, path, isBinary }: Source): Promise<string> {
  assertTrusted();
  const repository = new Repository(folder, process.env);
  const object = `${tree}:${path}`;
  const [blob] = await findBlobs(repository, [object]);
  if (!blob) return `Submodule at ${await repository.line(['rev-parse', object])}\n`;
  if (isBinary) return `Binary file ${blob.id}\n`;
  if (blob.size > MAX_SHOWN_FILE_BYTES) return `Too large to show: ${formatBytes(blob.size)}, ${blob.id}\n`;
  return repository.run(['cat-file', 'blob', blob.id]);
}

export function registerReviewDocuments(editor: Editor): void {
  const { own, setContext } = editor;
  const provideTextDocumentContent = (uri: vscode.Uri) => {
    const source = sourceOf(uri);
    return source && textIn(source);
  };
  own(vscode.workspace.registerTextDocumentContentProvider(REVIEW_SCHEME, { provideTextDocumentContent }));
  const noteTab = () => setContext('isReviewing', taskInActiveReview(editor) !== undefined);
  noteTab();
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
  // Where nothing is new, all of it has been seen.
  if (files.length > 0 || !path) remember(editor, task, { opened: [change.tree] });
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
  const round = of === 'submission' && (task.submission?.number ?? 1) > 1 && `round ${task.submission?.number ?? ''}`;
  const which = [task.id, round, sinceReview && 'what is new'].filter(Boolean).join(', ');
  const title = asText(`Review ${which}: ${path || task.title}`, 60);
  const tabs = [...reviewTabs(editor).filter(([other]) => other !== title), [title, task.id]];
  void editor.context.workspaceState.update('reviewTabs', tabs.slice(-MAX_REMEMBERED_TABS));
  await vscode.commands.executeCommand('vscode.changes', title, resources);
}
