import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { count, formatAge } from '../../core/base/text';
import {
  addTally,
  countersUnder,
  localDay,
  netTokens,
  signed,
  TOKEN_SOURCES,
  type Tally,
} from '../../core/usage/tally';
import type { ResultOf } from '../../hub/protocol';
import type { Commands, Editor } from '../editor';
import { asHtml } from '../text';

const DAYS = 30;
const CHART = { width: 600, height: 120, label: 18 };

const STYLE = `
  body { max-width: 46em; margin: 0 auto; padding: 1em 2em; line-height: 1.5; }
  h1 { font-weight: 400; margin-bottom: 0; }
  h2 { font-size: 1.1em; margin: 1.5em 0 0.4em; }
  p { color: var(--vscode-descriptionForeground); margin: 0.3em 0; }
  table { width: 100%; border-collapse: collapse; }
  td { padding: 0.25em 0; border-top: 1px solid var(--vscode-widget-border, var(--vscode-panel-border)); overflow-wrap: anywhere; }
  td:last-child { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap; padding-left: 1em; }
  .saved { fill: var(--vscode-charts-green); }
  .spent { fill: var(--vscode-charts-red); }
  line { stroke: var(--vscode-panel-border); }
  text { fill: var(--vscode-descriptionForeground); font-size: 11px; }`;

function chartOf(days: Record<string, Tally>): string {
  const { width, height, label } = CHART;
  const bars = Array.from({ length: DAYS }, (_, index) => {
    const day = localDay(new Date(new Date().setDate(new Date().getDate() - (DAYS - 1 - index))));
    return { day, tokens: netTokens(days[day] ?? {}) };
  });
  const [top, bottom] = [
    Math.max(1, ...bars.map(({ tokens }) => tokens)),
    Math.min(0, ...bars.map(({ tokens }) => tokens)),
  ];
  const y = (tokens: number) => label + (height * (top - tokens)) / (top - bottom);
  const shapes = bars.map(({ day, tokens }, index) => {
    const box = `x="${(index * width) / DAYS + 2}" y="${y(Math.max(tokens, 0))}" width="${width / DAYS - 4}" height="${Math.abs(y(tokens) - y(0))}"`;
    return `<rect class="${tokens < 0 ? 'spent' : 'saved'}" ${box}><title>${day}: ${signed(tokens)}</title></rect>`;
  });
  const spoken =
    bars.flatMap(({ day, tokens }) => (tokens ? [`${day}: ${signed(tokens)}`] : [])).join(', ') || 'nothing yet';
  const base = height + 2 * label - 3;
  return `<svg viewBox="0 0 ${width} ${height + 2 * label}" role="img" aria-label="Net tokens per day. ${spoken}">
    <text x="0" y="11">${top > 1 ? `best day ${signed(top)}` : ''}</text>${shapes.join('')}<line x1="0" x2="${width}" y1="${y(0)}" y2="${y(0)}"/>
    <text x="0" y="${base}">${bars[0]?.day ?? ''}</text><text x="${width}" y="${base}" text-anchor="end">today</text></svg>`;
}

function pageOf({ days, files }: ResultOf<'savingsInDetail'>): string {
  const total = Object.values(days).reduce<Tally>(addTally, {});
  const bySource = countersUnder(total, 'tokens');
  const table = (rows: [string, number][]) =>
    rows.length > 0
      ? `<table>${rows.map(([name, tokens]) => `<tr><td>${asHtml(name)}</td><td>${signed(tokens)}</td></tr>`).join('')}</table>`
      : '<p>Nothing yet.</p>';
  const nonce = randomUUID();
  return `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'nonce-${nonce}'">
    <style nonce="${nonce}">${STYLE}</style></head><body>
    <h1>${signed(netTokens(total))} net tokens saved</h1>
    <p>${count(total.hits ?? 0, 'hit')}, and ${formatAge(total.savedMs ?? 0)} saved by reusing command results.</p>
    <p>Each figure is an estimate of what the client would have sent without us, less what it did send. Markers, repeated calls,
    added text and our own tool names are all charged, so it can be negative.</p>
    <h2>Per day</h2>${chartOf(days)}
    <h2>By source</h2>${table(Object.entries(TOKEN_SOURCES).map(([source, meaning]) => [meaning.replace(/^./, (first) => first.toUpperCase()), bySource[source] ?? 0]))}
    <h2>By file</h2>${table(files.map(([path, tokens]) => [vscode.workspace.asRelativePath(path), tokens]))}
    </body></html>`;
}

const pages = new WeakMap<Editor, { panel?: vscode.WebviewPanel; refresh: () => void }>();

export function registerSavingsPage(editor: Editor): void {
  const refresh = editor.follow(['savings'], async () => {
    const { panel } = pages.get(editor) ?? {};
    if (panel) panel.webview.html = pageOf(await editor.hub.call('savingsInDetail', {}));
  });
  pages.set(editor, { refresh });
}

export const savingsCommands: Commands = {
  showSavings(editor) {
    const page = pages.get(editor);
    if (!page || page.panel) return page?.panel?.reveal();
    page.panel = vscode.window.createWebviewPanel(
      'agentOracle.savings',
      'Agent Oracle Savings',
      vscode.ViewColumn.Active,
      { localResourceRoots: [] },
    );
    page.panel.onDidDispose(() => (page.panel = undefined));
    page.refresh();
  },
};
