import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { countersUnder, netTokens, signed, TOKEN_SOURCES } from '../../core/usage/tally';
import type { Editor } from '../editor';

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

export function showSavingsInStatusBar({ own, hub, follow, settings }: Editor): void {
  const item = own(vscode.window.createStatusBarItem('agentOracle.savings', vscode.StatusBarAlignment.Left));
  item.name = 'Agent Oracle Savings';
  item.command = 'agentOracle.showSavings';

  const refresh = follow(['savings'], async () => {
    const { lifetime } = await hub.call('savings', {});
    const isPaused = !settings().shortenResults;
    const bySource = countersUnder(lifetime, 'tokens');
    const net = netTokens(lifetime);
    item.text = `$(${isPaused ? 'debug-pause' : 'database'}) ${compact.format(net)} tokens saved (est.)`;
    item.tooltip = [
      `Agent Oracle: an estimate of net tokens saved, over all time${isPaused ? '. Shortening is paused' : ''}`,
      ...Object.entries(TOKEN_SOURCES).map(([source, meaning]) => `${signed(bySource[source] ?? 0)}  ${meaning}`),
    ].join('\n');
    item.accessibilityInformation = { label: `Agent Oracle has saved an estimated ${net} tokens` };
    item.show();
  });

  const path = hub.state.settings;
  const watcher = own(
    vscode.workspace.createFileSystemWatcher(new vscode.RelativePattern(dirname(path), basename(path))),
  );
  own(watcher.onDidChange(refresh));
  own(watcher.onDidCreate(refresh));
}
