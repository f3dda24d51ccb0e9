import { groupBy } from '../../../core/base/groupBy';
import type { Settings } from '../../../core/settings/schema';
import { isSequence, type ConversationUsage } from '../../../core/usage/requests';
import type { SettingsInForce } from './settingsInForce';

/** All that decides which changes are open to a user. */
export interface Situation {
  /** Of every project and time, since the settings hold for all of them. */
  conversations: ConversationUsage[];
  client: SettingsInForce;
  /** Our own settings. */
  own: { file: string; settings: Settings };
}

/** The main conversations, the most recently active last. */
export const mainConversations = (conversations: ConversationUsage[]): ConversationUsage[] =>
  conversations
    .filter((conversation) => !conversation.agent && isSequence(conversation))
    .sort((a, b) => (a.requests.at(-1)?.at ?? 0) - (b.requests.at(-1)?.at ?? 0));

export const latestOfEachProject = (conversations: ConversationUsage[]): ConversationUsage[] =>
  [...groupBy(mainConversations(conversations), ({ project }) => project).values()].flatMap((own) => own.slice(-1));
