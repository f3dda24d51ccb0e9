import * as vscode from 'vscode';
import { abbreviate, oneLine } from '../core/base/text';
import { EVERYONE, HUMAN } from '../core/bus/names';

// Agents' words stay words. Tooltips are always plain strings, never Markdown, and documents are plain text.

/** Labels turn "$(name)" into an icon, and notifications and prompts turn "[text](command:…)" into a live link. */
export const asText = (text: string, length = 100): string =>
  abbreviate(oneLine(text), length).replaceAll('$(', '$\u200b(').replaceAll('](', ']\u200b(');

/** A row's description: those of `facts` that apply. */
export const asFacts = (facts: (string | false | undefined)[], length?: number): string =>
  asText(facts.filter(Boolean).join(' · '), length);

export const displayName = (name: string): string => (name === HUMAN ? 'you' : name === EVERYONE ? 'all' : name);

export const icon = (name: string, color?: string): vscode.ThemeIcon =>
  new vscode.ThemeIcon(name, color ? new vscode.ThemeColor(color) : undefined);
