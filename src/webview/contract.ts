// What passes between a page in its webview and its host in the extension. All of it is JSON.
import type { Action } from '../core/base/actions';

export type EditorAction = Action | { kind: 'startHub' | 'trustWorkspace'; target?: never };

/** Each page declares one of these, in a `contract.ts` that both sides import. */
export interface PageContract {
  /** What the page is about. It is kept across a reload of the window. */
  address: object;
  /** What it shows. */
  model: object;
  /** What the person has typed and not yet sent. */
  draft: unknown;
  /** What it can ask its host to do. */
  actions: Record<string, (input: never) => unknown>;
}

/** A page names one by its action, and never by a command. */
export interface AdviceButton {
  title: string;
  action: EditorAction;
}

/** Words for the person, with the buttons that act on them. */
export interface Advice {
  text: string;
  buttons: AdviceButton[];
}

/** One window of a plan's limits. */
export interface PlanBar {
  name: string;
  usedPercent: number;
  words: string;
}

export interface PageState<Page extends PageContract> {
  /** Goes up each time that a command opens the page, which then starts afresh. */
  visit: number;
  address: Page['address'];
  model?: Page['model'];
  draftKey?: string;
  draft?: Page['draft'];
  /** Why the model is missing or out of date. */
  problem?: Advice;
}

export type ToPage<Page extends PageContract = PageContract> =
  | { type: 'show'; state: PageState<Page> }
  | { type: 'answer'; id: number; value?: unknown; problem?: Advice; isCancelled?: boolean }
  | { type: 'submit' };

export type ToHost<Page extends PageContract = PageContract> =
  | { type: 'ready' }
  | { type: 'go'; visit: number; address: Page['address'] }
  | { type: 'call'; id: number; action: string; input: unknown; draftKey?: string }
  | { type: 'saveDraft'; draftKey: string; draft?: Page['draft'] }
  | { type: 'openFile'; path: string; line?: number }
  | { type: 'pressButton'; action: EditorAction };
