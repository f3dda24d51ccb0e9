import type { Action } from '../../base/actions';
import type { SettingEdit } from '../../settings/reversibleEdits';
import type { Scenario } from './reprice';

export const CHANGE_IDS = ['window', 'coldPrompt', 'cacheLifetime', 'opening', 'afterCommit'] as const;
export type ChangeId = (typeof CHANGE_IDS)[number];

/** Fewer requests than this say nothing of how someone works. */
export const MIN_REQUESTS = 30;

/** Something that the user could change. Several with one id are alternatives. */
export interface Change {
  id: ChangeId;
  title: string;
  givesUp: string;
  /** What must be done as well, for it to have any effect. */
  actions?: Action[];
  scenario: Scenario;
  edits: SettingEdit[];
}

/** Why a change is not on offer. */
export interface Withheld {
  id: ChangeId;
  reason: string;
  /** The user has it already. */
  isSet?: boolean;
}

/** What a client makes of the user's settings. */
export interface Offer {
  /** The settings as they are now, which some of the history may be older than. */
  current: Scenario;
  changes: Change[];
  withheld: Withheld[];
  /** What is worth knowing, but not ours to change. */
  notes: string[];
}
