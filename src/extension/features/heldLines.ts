import { basename } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { throttled } from '../../core/base/emitter';
import { realPathOf } from '../../core/base/paths';
import { count } from '../../core/base/text';
import { foldUnseenLines, matchSeenLines, type SeenLines } from '../../core/cache/heldLines/seenLines';
import { liveDocuments } from '../documents';
import type { Commands, Editor } from '../editor';
import { choose } from '../prompts';
import { asText } from '../text';
import { clicked, type Row } from '../views/liveView';

const SCHEME = 'agent-oracle-seen';
/** Held lines live in the agents' own processes and lapse with time, so no event tells of every change. */
const ASK_AGAIN_MS = 1000;
const TYPING_DELAY_MS = 100;

/** One conversation's view of one file. */
interface Seen {
  path: string;
  agent: string;
  lines: SeenLines;
}

const marksOf = new WeakMap<Editor, SeenMarks>();

const linesOf = (document: vscode.TextDocument) => document.getText().split(/\r?\n/);

async function whoHasSeen({ hub }: Editor, paths: string[]): Promise<Seen[]> {
  const holdings = await hub.call('holdings', { paths, withLines: true });
  return holdings.map(({ path, agent, lines = [] }) => ({
    path,
    agent,
    lines: lines.map((line) => line?.replace(/\r$/, '') ?? null),
  }));
}

export function registerHeldLines(editor: Editor): void {
  liveDocuments(editor, SCHEME, async (query) => {
    const { path, agent, uri, side } = JSON.parse(query) as Omit<Seen, 'lines'> & {
      uri: string;
      side: 'before' | 'now';
    };
    const seen = (await whoHasSeen(editor, [path])).find((holding) => holding.agent === agent);
    if (!seen) return 'The agent no longer holds this file.';
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    return foldUnseenLines(seen.lines, linesOf(document))[side].join('\n');
  });
  marksOf.set(editor, new SeenMarks(editor));
}

/** Marks the lines that a conversation holds and that are still as it saw them, wherever they have moved to. */
class SeenMarks {
  /** By the URI of each document for which the person has asked. */
  private readonly marked = new Map<string, Seen>();
  private readonly decoration: vscode.TextEditorDecorationType;
  private readonly askSoon;

  constructor(private readonly editor: Editor) {
    const { own, context, follow } = editor;
    this.decoration = own(
      vscode.window.createTextEditorDecorationType({
        gutterIconPath: context.asAbsolutePath('media/seen.svg'),
        gutterIconSize: 'contain',
        overviewRulerColor: new vscode.ThemeColor('charts.blue'),
      }),
    );
    const ask = follow([], () => this.ask());
    this.askSoon = own(throttled(ask, ASK_AGAIN_MS));
    const drawSoon = own(throttled(() => this.draw(), TYPING_DELAY_MS));
    own(vscode.workspace.onDidChangeTextDocument(({ document }) => this.seenIn(document) && drawSoon.request()));
    own(vscode.window.onDidChangeActiveTextEditor(drawSoon.request));
    own(vscode.window.onDidChangeVisibleTextEditors(ask));
    own(vscode.window.onDidChangeVisibleTextEditors(drawSoon.request));
  }

  show(document: vscode.TextDocument, seen: Seen): void {
    this.marked.set(document.uri.toString(), seen);
    this.draw();
    this.askSoon.request();
  }

  hideAll(): void {
    this.marked.clear();
    this.draw();
  }

  private seenIn(document: vscode.TextDocument | undefined): Seen | undefined {
    return document && this.marked.get(document.uri.toString());
  }

  /** Goes on only while a marked file is in sight. */
  private async ask(): Promise<void> {
    const inSight = vscode.window.visibleTextEditors.flatMap(({ document }) => this.seenIn(document) ?? []);
    if (inSight.length === 0) return;
    this.askSoon.request();
    const latest = await whoHasSeen(
      this.editor,
      inSight.map(({ path }) => path),
    );
    for (const seen of inSight) {
      const lines = latest.find(({ path, agent }) => path === seen.path && agent === seen.agent)?.lines ?? [];
      if (isDeepStrictEqual(lines, seen.lines)) continue;
      seen.lines = lines;
      this.draw();
    }
  }

  private draw(): void {
    for (const shown of vscode.window.visibleTextEditors) {
      const { lines = [] } = this.seenIn(shown.document) ?? {};
      const matches = lines.length > 0 ? matchSeenLines(lines, linesOf(shown.document)) : [];
      shown.setDecorations(
        this.decoration,
        matches.map(({ now }) => new vscode.Range(now, 0, now, 0)),
      );
    }
    this.editor.setContext('showsSeen', this.seenIn(vscode.window.activeTextEditor?.document) !== undefined);
  }
}

function fileIn(argument: Row | vscode.Uri | undefined): vscode.Uri | undefined {
  if (argument instanceof vscode.Uri) return argument;
  return argument?.target ? vscode.Uri.file(argument.target) : vscode.window.activeTextEditor?.document.uri;
}

async function chooseSeen(editor: Editor, given: Row | vscode.Uri | undefined) {
  const uri = fileIn(clicked(given));
  if (uri?.scheme !== 'file') throw new Error('Open a file first.');
  const path = realPathOf(uri.fsPath);
  const items = (await whoHasSeen(editor, [path])).map((seen) => ({
    label: asText(seen.agent),
    description: count(seen.lines.filter((line) => line !== null).length, 'line'),
    seen,
  }));
  const [only] = items;
  if (!only) throw new Error(`No conversation holds any of ${basename(path)} now.`);
  return { uri, ...(items.length === 1 ? only : await choose(items, 'Whose view?')) };
}

export const heldLineCommands: Commands = {
  async showSeen(editor, argument?: Row | vscode.Uri) {
    const { uri, label, seen } = await chooseSeen(editor, argument);
    const { document } = await vscode.window.showTextDocument(uri);
    marksOf.get(editor)?.show(document, seen);
    const held = matchSeenLines(seen.lines, linesOf(document)).length;
    vscode.window.setStatusBarMessage(`${label} holds ${held} of these ${count(document.lineCount, 'line')}`, 8000);
  },

  hideSeen: (editor) => marksOf.get(editor)?.hideAll(),

  async compareWithSeen(editor, argument?: Row | vscode.Uri) {
    const { uri, label, seen } = await chooseSeen(editor, argument);
    const { path, agent, lines } = seen;
    const folded = (side: string) =>
      vscode.Uri.from({
        scheme: SCHEME,
        path: uri.path,
        query: JSON.stringify({ path, agent, uri: uri.toString(), side, at: Date.now() }),
      });
    // Beside the file itself, every line that was not sent would look new.
    const now = lines.includes(null) ? folded('now') : uri;
    const title = `${basename(path)} (what ${label} saw ↔ now)`;
    await vscode.commands.executeCommand('vscode.diff', folded('before'), now, title);
  },
};
