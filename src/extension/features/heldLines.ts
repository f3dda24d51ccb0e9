import { basename } from 'node:path';
import { diffArrays } from 'diff';
import * as vscode from 'vscode';
import { realPathOf } from '../../core/base/paths';
import { formatRange } from '../../core/base/ranges';
import { count } from '../../core/base/text';
import { liveDocuments } from '../documents';
import type { Commands, Editor } from '../editor';
import { asText, choose } from '../text';
import { clicked, type Row } from '../views/liveView';

const SCHEME = 'agent-oracle-seen';
const MAX_EDITS = 5000;

const marks = new WeakMap<Editor, vscode.TextEditorDecorationType>();

/** With one line in place of each stretch that the agent was not sent. */
function asSeen(lines: (string | null)[]): string {
  const rows = lines.flatMap((line, index) => {
    if (line !== null) return [line.replace(/\r$/, '')];
    if (index > 0 && lines[index - 1] === null) return [];
    const next = lines.findIndex((other, at) => at > index && other !== null);
    return [
      `⋯ lines ${formatRange({ start: index + 1, end: next < 0 ? lines.length : next })} were not sent to the agent`,
    ];
  });
  return rows.join('\n');
}

export function registerHeldLines(editor: Editor): void {
  liveDocuments(editor, SCHEME, [], async (query) => {
    const { path, agent } = JSON.parse(query) as { path: string; agent: string };
    const holdings = await editor.hub.call('holdings', { paths: [path], withLines: true });
    return asSeen(
      holdings.find((holding) => holding.agent === agent)?.lines ?? ['The agent no longer holds this file.'],
    );
  });
  const gutterIconPath = editor.context.asAbsolutePath('media/seen.svg');
  const overviewRulerColor = new vscode.ThemeColor('charts.blue');
  const style = { gutterIconPath, gutterIconSize: 'contain', overviewRulerColor };
  marks.set(editor, editor.own(vscode.window.createTextEditorDecorationType(style)));
}

async function chooseHolding({ hub }: Editor, given: Row | vscode.Uri | undefined) {
  const argument = clicked(given);
  const uri =
    argument instanceof vscode.Uri
      ? argument
      : argument?.target
        ? vscode.Uri.file(argument.target)
        : vscode.window.activeTextEditor?.document.uri;
  if (uri?.scheme !== 'file') throw new Error('Open a file first.');
  const path = realPathOf(uri.fsPath);
  const holdings = await hub.call('holdings', { paths: [path], withLines: true });
  const items = holdings.map(({ agent, lines = [] }) => ({
    label: asText(agent),
    description: count(lines.filter((line) => line !== null).length, 'line'),
    agent,
    lines,
  }));
  const [only] = items;
  if (!only) throw new Error(`No conversation holds any of ${basename(path)} now.`);
  return { uri, path, ...(items.length === 1 ? only : await choose(items, 'Whose view?')) };
}

/** The indexes in `now` of the lines that were sent. */
function linesStillHeld(lines: (string | null)[], now: string[]): number[] {
  const sent = lines.flatMap((line, index) => (line === null ? [] : [{ index, text: line.replace(/\r$/, '') }]));
  if (sent.every(({ index, text }) => text === now[index])) return sent.map(({ index }) => index);
  const held = sent.map(({ text }) => text);
  return (diffArrays(held, now, { maxEditLength: MAX_EDITS }) ?? [])
    .flatMap(({ added, removed, value }) => (removed ? [] : value.map(() => !added)))
    .flatMap((isHeld, index) => (isHeld ? [index] : []));
}

function setMarks(editor: Editor, shown: vscode.TextEditor, ranges: vscode.Range[]): void {
  const type = marks.get(editor);
  if (type) shown.setDecorations(type, ranges);
  editor.setContext('showsSeen', ranges.length > 0);
}

export const heldLineCommands: Commands = {
  /** Marks the lines that the conversation holds and that are still as it saw them, wherever they have moved to. */
  async showSeen(editor, argument?: Row | vscode.Uri) {
    const { uri, label, lines } = await chooseHolding(editor, argument);
    const shown = await vscode.window.showTextDocument(uri);
    const now = shown.document.getText().split(/\r?\n/);
    const ranges = linesStillHeld(lines, now).map((line) => new vscode.Range(line, 0, line, 0));
    setMarks(editor, shown, ranges);
    vscode.window.setStatusBarMessage(`${label} holds ${ranges.length} of these ${count(now.length, 'line')}`, 8000);
  },

  hideSeen(editor) {
    for (const shown of vscode.window.visibleTextEditors) setMarks(editor, shown, []);
  },

  async compareWithSeen(editor, argument?: Row | vscode.Uri) {
    const { uri, path, agent, label } = await chooseHolding(editor, argument);
    const seen = vscode.Uri.from({
      scheme: SCHEME,
      path: uri.path,
      query: JSON.stringify({ path, agent, at: Date.now() }),
    });
    await vscode.commands.executeCommand('vscode.diff', seen, uri, `${basename(path)} (what ${label} saw ↔ now)`);
  },
};
