import * as vscode from 'vscode';
import { describeError } from '../core/base/errors';
import type { Message } from '../core/bus/messages/messages';
import { POSTMASTER } from '../core/bus/names';
import type { Advice, AdviceButton } from '../webview/contract';
import { asAdvice, BUTTONS } from './adviceRules';
import { asText } from './text';

export const adviceOn = (error: unknown): Advice => asAdvice(describeError(error));

/** Only the bus's own notices get buttons. Anyone else's words stay as they are. */
export const wordsOf = ({ from, body }: Pick<Message, 'from' | 'body'>): Advice =>
  from === POSTMASTER ? asAdvice(body) : { text: body, buttons: [] };

export async function pressButton({ title, target }: AdviceButton): Promise<void> {
  const rule = BUTTONS[title];
  const argument = rule?.argument ?? target;
  if (rule) await vscode.commands.executeCommand(rule.command, ...(argument === undefined ? [] : [argument]));
}

export function showAdvice(kind: 'Information' | 'Warning' | 'Error', { text, buttons }: Advice): void {
  void vscode.window[`show${kind}Message`](asText(text, 600), ...buttons).then(
    (button) => button && pressButton(button),
  );
}

/** Says nothing if the person has only cancelled. */
export function showError(error: unknown): void {
  if (!(error instanceof vscode.CancellationError)) showAdvice('Error', adviceOn(error));
}
