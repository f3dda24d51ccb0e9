import { basename } from 'node:path';
import * as vscode from 'vscode';
import type { Agent } from '../../core/bus/roster';
import { oneLine } from '../../core/wording';
import type { Editor } from '../editor';
import { liveView, plainLabel, type Row } from './liveView';

/** In the order in which they are listed. */
const STATES: Record<Agent['state'], { words: string; icon: string; color?: string }> = {
  waiting: { words: 'waiting for you', icon: 'bell-dot', color: 'list.warningForeground' },
  working: { words: 'working', icon: 'circle-large-filled', color: 'charts.green' },
  idle: { words: 'idle', icon: 'circle-large-outline' },
  offline: { words: 'offline', icon: 'circle-slash', color: 'disabledForeground' },
};

export function registerAgentsView(editor: Editor): void {
  liveView(editor, 'agents', ['agents', 'messages'], async () => {
    const order = Object.keys(STATES);
    const { agents } = await editor.hub.call('agents', {});
    return agents
      .sort((a, b) => order.indexOf(a.state) - order.indexOf(b.state) || a.name.localeCompare(b.name))
      .map(agentRow);
  });
}

function agentRow({ name, state, role, project, branch, unreadCount, claims, wakeCapReached }: Agent): Row {
  const { words, icon, color } = STATES[state];
  const facts = [
    words,
    wakeCapReached && 'wake-up cap reached',
    unreadCount > 0 && `${unreadCount} unread`,
    role && oneLine(role),
    project && `${basename(project)}${branch ? ` (${branch})` : ''}`,
  ].filter(Boolean);
  const claimRow = (pattern: string): Row => ({
    label: plainLabel(pattern),
    description: 'claimed',
    iconPath: new vscode.ThemeIcon('lock'),
  });
  return {
    id: name,
    label: name,
    description: plainLabel(facts.join(' · ')),
    tooltip: [name, ...facts].join('\n'),
    iconPath: new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined),
    accessibilityInformation: { label: [name, ...facts].join(', ') },
    collapsibleState:
      claims.length > 0 ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.None,
    children: () => claims.map(claimRow),
  };
}
