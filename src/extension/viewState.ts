import type * as vscode from 'vscode';
import { Emitter } from '../core/base/emitter';

const PAGE = 50;

export const TOGGLES = ['showsTraffic', 'showsAllProjects'] as const;
type Toggle = (typeof TOGGLES)[number];

/** What the person has chosen to see. Toggles are kept with the workspace, and "Load More" until the window closes. */
export class ViewState {
  /** Also fired for all else that only this window hears of, such as a change to the settings or its terminals. */
  readonly changed = new Emitter();
  private readonly pages = new Map<string, number>();

  constructor(private readonly storage: vscode.Memento) {}

  isOn(toggle: Toggle): boolean {
    return this.storage.get(toggle, false);
  }

  set(toggle: Toggle, isOn: boolean): void {
    void this.storage.update(toggle, isOn);
    this.changed.fire();
  }

  limitOf(list: string): number {
    return PAGE * (this.pages.get(list) ?? 1);
  }

  loadMore(list: string): void {
    this.pages.set(list, (this.pages.get(list) ?? 1) + 1);
    this.changed.fire();
  }
}
