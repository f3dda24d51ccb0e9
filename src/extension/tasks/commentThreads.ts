// Draws a task's comments in its diff: those that wait to be sent, and those of earlier rounds with what became of them.
import * as vscode from 'vscode';
import { HUMAN } from '../../core/bus/names';
import type { Editor } from '../editor';
import { followLines, type OwnComment } from './commentPlaces';
import { pendingComments, pendingCommentsChanged } from './pendingComments';
import { sourceOf, textIn, type Source } from './reviewDocuments';
import { sentComments } from './sentComments';
import { siteOfKey } from './taskKeys';

/** What the commands of a comment are given. */
export interface ShownComment extends vscode.Comment {
  taskKey: string;
  stored: OwnComment;
  /** Shows it again, after a change of its mode. */
  redraw: () => void;
}

export function registerCommentThreads(editor: Editor): void {
  const controller = editor.own(vscode.comments.createCommentController('agentOracle.review', 'Agent Oracle'));
  controller.options = { prompt: 'Comment', placeHolder: 'It goes to the agent when you finish the review' };
  controller.commentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) =>
      sourceOf(uri)?.comments ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
  };

  function createThread({ uri }: vscode.TextDocument, { line, endLine, isOpen, author, ...rest }: Placed) {
    const thread = controller.createCommentThread(uri, new vscode.Range(line - 1, 0, endLine - 1, 0), []);
    const comment: ShownComment = {
      ...rest,
      body: rest.stored.text,
      mode: vscode.CommentMode.Preview,
      author: { name: author === HUMAN ? 'You' : author },
      redraw: () => (thread.comments = [comment]),
    };
    const { Expanded, Collapsed } = vscode.CommentThreadCollapsibleState;
    const collapsibleState = isOpen ? Expanded : Collapsed;
    return Object.assign(thread, { comments: [comment], label: 'Comment', canReply: false, collapsibleState });
  }

  // A thread that has not changed is left alone, since it may be being edited.
  let threads = new Map<string, vscode.CommentThread>();
  const showAll = editor.follow(['tasks'], async () => {
    const documents = vscode.workspace.textDocuments.filter(({ uri }) => sourceOf(uri)?.comments);
    const placed = await placeComments(editor, documents);
    const former = threads;
    threads = new Map();
    for (const [document, comment] of placed) {
      const key = JSON.stringify([document.uri.toString(), comment]);
      if (!threads.has(key)) threads.set(key, former.get(key) ?? createThread(document, comment));
    }
    for (const [key, thread] of former) if (!threads.has(key)) thread.dispose();
  });
  editor.own(pendingCommentsChanged.on(showAll));
  for (const event of [vscode.workspace.onDidOpenTextDocument, vscode.workspace.onDidCloseTextDocument])
    editor.own(event(({ uri }) => sourceOf(uri)?.comments && showAll()));
}

type Placed = Awaited<ReturnType<typeof placeComments>>[number][1];

async function placeComments(editor: Editor, documents: vscode.TextDocument[]) {
  const known = new Map<string, Awaited<ReturnType<typeof commentsOf>>>();
  const placed = [];
  for (const document of documents) {
    const source = sourceOf(document.uri);
    if (!source?.comments) continue;
    const { taskKey } = source.comments;
    const all = known.get(taskKey) ?? (await commentsOf(editor, taskKey));
    known.set(taskKey, all);
    for (const { stored, author, round, verdict } of all.filter((each) => each.stored.path === source.path)) {
      const { fate, ...lines } = await locate(document, source, stored, round === undefined);
      // A second agent's comments reach the worker only if they are sent back.
      const when = round === undefined ? 'Pending' : `${author === HUMAN ? 'Sent in' : 'From'} round ${round}`;
      const label = [when, fate, verdict && `found ${verdict}`];
      const shown = { ...lines, taskKey, stored, author, label: label.filter(Boolean).join(' · ') };
      const contextValue = round === undefined ? 'pending' : 'sent';
      placed.push([document, { ...shown, contextValue, isOpen: verdict !== 'mended' }] as const);
    }
  }
  return placed;
}

async function commentsOf(editor: Editor, taskKey: string) {
  // Those that are pending are shown even while their room is out of reach.
  const site = await siteOfKey(editor, taskKey).catch(() => undefined);
  const sent = site ? sentComments(editor, site) : [];
  return [
    ...sent.map(({ author, round, verdict, ...stored }) => ({ stored, author, round, verdict })),
    ...pendingComments(editor, taskKey).map((stored) => ({
      stored,
      author: HUMAN,
      round: undefined,
      verdict: undefined,
    })),
  ];
}

/** Its lines in this document, and what has become of them if it was written on another version. */
async function locate(document: vscode.TextDocument, source: Source, comment: OwnComment, isPending: boolean) {
  const { line, endLine = line, tree = isPending ? source.tree : undefined } = comment;
  const top = { line: 1, endLine: 1 };
  if (line === undefined || endLine === undefined) return { ...top, fate: undefined };
  if (!source.comments?.hasLines) return { ...top, fate: 'its file has been deleted' };
  if (tree === source.tree) return { line, endLine, fate: undefined };
  const before = tree && (await textIn({ ...source, tree }).catch(() => undefined));
  const found = before ? followLines(before, await textIn(source), { line, endLine }) : undefined;
  if (!found) return { ...top, fate: `on line ${line} of another version` };
  const within = (at: number) => Math.min(at, document.lineCount);
  const fate = found.isChanged ? 'its lines have changed' : 'its lines are unchanged';
  return { line: within(found.line), endLine: within(found.endLine), fate };
}
