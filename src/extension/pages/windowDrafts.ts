// What is typed in a page is its window's. Another window takes it over only once that one has gone.
import { isProcessRunning } from '../../core/base/platform';
import type { Editor } from '../editor';
import { readDraft, saveDraft } from './drafts';

interface WindowDraft {
  /** It is the same after a reload, and differs between two windows on one folder. */
  window: string;
  pid: number;
  draft: unknown;
}

const windowOf = ({ context }: Editor) => context.storageUri?.fsPath ?? '';
const listKey = (key: string) => `by window ${key}`;
const allOf = (editor: Editor, key: string) => (readDraft(editor, listKey(key)) as WindowDraft[] | undefined) ?? [];

function store(editor: Editor, key: string, others: WindowDraft[], draft: unknown): void {
  const all = draft === undefined ? others : [...others, { window: windowOf(editor), pid: process.pid, draft }];
  saveDraft(editor, listKey(key), all.length > 0 ? all : undefined);
}

/** Undefined discards this window's. */
export function keepWindowDraft(editor: Editor, key: string, draft: unknown): void {
  const others = allOf(editor, key).filter(({ window }) => window !== windowOf(editor));
  store(editor, key, others, draft);
}

/** This window's, or else one that has no window, which is this one's from now on. */
export function takeWindowDraft(editor: Editor, key: string): unknown {
  const all = allOf(editor, key);
  const found =
    all.find(({ window }) => window === windowOf(editor)) ?? all.findLast(({ pid }) => !isProcessRunning(pid));
  // Earlier releases kept one for all windows, under the key itself.
  const draft = found ? found.draft : readDraft(editor, key);
  if (draft === undefined) return undefined;
  const others = all.filter((each) => each !== found);
  store(editor, key, others, draft);
  if (!found) saveDraft(editor, key, undefined);
  return draft;
}
