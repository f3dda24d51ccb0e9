import { LRUCache } from 'lru-cache';
import { steadyNow } from '../../base/clock';
import { isInside, realPathOf } from '../../base/paths';
import { memoizePerTick, statOf } from '../../base/stamp';
import type { Settings } from '../../settings/schema';
import { Conversation } from './conversation';
import { DeliveryTracker } from './deliveryTracker';
import type { Holding, HoldingsQuestion } from './holdings';

export interface ConversationId {
  session: string;
  /** Empty for the main conversation. */
  agent: string;
}

export const keyOf = ({ session, agent }: ConversationId): string => `${session}/${agent}`;

/** What a client can tell of the conversation that makes a call. */
export type ToolCaller =
  /** Its hooks announced the call under this id, and will tell what the model got. */
  | { kind: 'announced'; id: string }
  /** The one that its hooks last named. Nothing will confirm the reply, so it counts as delivered unless it may be cut. */
  | { kind: 'main'; arrivesWhole: (reply: string) => boolean }
  /** It has no hooks, so its connection is the only conversation that we know. */
  | { kind: 'connection' }
  | { kind: 'unknown' };

/** What is known about the conversation that made a tool call. */
export interface CallOrigin {
  /** Undefined if we cannot tell which it is. It then gets everything. */
  conversation?: Conversation;
  /** Those that may be the one that made the call. */
  candidates: Conversation[];
  /** The subagent's id, if one made the call. */
  subagent?: string;
  /** Tells this conversation from the others of its connection. */
  key: string;
  inPlanMode: boolean;
  /** Whether the conversation's memory of `path` can be relied on right now. */
  isSettled: (path: string) => boolean;
  /** Runs `action` once `reply` is known to have reached the model. If it never does, `paths` are forgotten. */
  whenDelivered: (paths: string[], reply: string, action: () => void) => void;
  /** Has the conversation remember `value` under `key`, once `reply` has reached the model. */
  whenAnswerDelivered: (key: string, reply: string, value: unknown, isWhole: boolean) => void;
}

/** The conversations that one client process carries. */
export class Conversations {
  /** The client's tools whose results another hook has been seen to replace. */
  readonly replacedByOthers = new Set<string>();
  private readonly trackers = new LRUCache<string, DeliveryTracker>({ max: 64 });
  private readonly announced = new LRUCache<string, ConversationId & { inPlanMode: boolean }>({ max: 500 });
  private lastWasInPlanMode = false;
  /** The one conversation of a client whose hooks have named none. */
  private readonly connection: Conversation;
  private main: ConversationId | undefined;

  constructor(
    /** Set by the plugin, and by any hook that arrives. */
    public hooksRun: boolean,
    private readonly settings: () => Settings,
    private readonly onNewConversation: () => void,
  ) {
    this.connection = this.newConversation();
  }

  trackerOf(id: ConversationId): DeliveryTracker {
    const key = keyOf(id);
    let tracker = this.trackers.get(key);
    if (!tracker) {
      tracker = new DeliveryTracker(this.newConversation());
      this.trackers.set(key, tracker);
      this.onNewConversation();
    }
    return tracker;
  }

  /** Every hook tells which conversation is the main one now. */
  noteHook({ session, agent }: ConversationId): void {
    if (!agent) this.main = { session, agent };
  }

  forget(id: ConversationId): void {
    this.trackers.get(keyOf(id))?.forgetAll();
  }

  forgetAll(): void {
    this.connection.forgetAll();
    for (const tracker of this.trackers.values()) tracker.forgetAll();
  }

  holdings({ paths, withLines }: HoldingsQuestion): Holding[] {
    const tracked = [...this.trackers.entries()].map(([key, { conversation }]) => ({
      conversation,
      subagent: key.split('/')[1] || undefined,
    }));
    return [{ conversation: this.connection, subagent: undefined }, ...tracked].flatMap(({ conversation, subagent }) =>
      conversation.paths().flatMap((spelled) => {
        const path = realPathOf(spelled);
        const lines = paths.includes(path) ? conversation.linesOf(spelled) : [];
        return lines.some((line) => line !== null) ? [{ path, subagent, lines: withLines ? lines : undefined }] : [];
      }),
    );
  }

  forgetBelow(folders: string[]): void {
    for (const conversation of this.all()) {
      for (const path of conversation.paths())
        if (folders.some((folder) => isInside(realPathOf(path), folder))) conversation.forget(path);
    }
  }

  all(): Conversation[] {
    return [this.connection, ...[...this.trackers.values()].map(({ conversation }) => conversation)];
  }

  /** A tool call does not say which conversation made it, but the hook just before it does. */
  announce(toolUseId: string, id: ConversationId, inPlanMode: boolean): void {
    this.lastWasInPlanMode = inPlanMode;
    this.announced.set(toolUseId, { ...id, inPlanMode });
  }

  originOf(caller: ToolCaller): CallOrigin {
    const origin = this.identify(caller);
    const candidates = origin.conversation ? [origin.conversation] : this.all();
    const whenAnswerDelivered: CallOrigin['whenAnswerDelivered'] = (key, reply, value, isWhole) => {
      // Until this one is known to have arrived, nobody can say which answer was the last.
      const [earlierAt] = candidates.map((conversation) => conversation.dropAnswer(key));
      origin.whenDelivered([], reply, () =>
        origin.conversation?.holdAnswer(key, value, isWhole ? undefined : earlierAt),
      );
    };
    return { ...origin, candidates, whenAnswerDelivered };
  }

  private identify(caller: ToolCaller): Omit<CallOrigin, 'candidates' | 'whenAnswerDelivered'> {
    const toolUseId = caller.kind === 'announced' ? caller.id : '';
    const announced = caller.kind === 'announced' && this.announced.get(toolUseId);
    if (announced) {
      const tracker = this.trackerOf(announced);
      return {
        conversation: tracker.conversation,
        key: keyOf(announced),
        subagent: announced.agent || undefined,
        inPlanMode: announced.inPlanMode,
        isSettled: (path) => !tracker.isUnsettled(path),
        whenDelivered: (paths, reply, action) => tracker.expect(toolUseId, paths, reply, action),
      };
    }

    const forgetEverywhere = (paths: string[]) => {
      for (const conversation of this.all()) for (const path of paths) conversation.forget(path);
    };
    const unconfirmed = (key: string, conversation: Conversation, arrivesWhole?: (reply: string) => boolean) => ({
      key,
      conversation,
      inPlanMode: false,
      isSettled: () => true,
      whenDelivered: (paths: string[], reply: string, action: () => void) =>
        arrivesWhole?.(reply) === false ? forgetEverywhere(paths) : action(),
    });
    if (caller.kind === 'main' && this.main)
      return unconfirmed(keyOf(this.main), this.trackerOf(this.main).conversation, caller.arrivesWhole);
    if (caller.kind === 'connection') return unconfirmed('', this.connection);
    // Until a hook has come, they may be switched off.
    if (caller.kind === 'announced' && !this.hooksRun) return unconfirmed('', this.connection);
    // Some conversation is about to see these files, and we do not know which.
    return {
      key: toolUseId,
      inPlanMode: this.lastWasInPlanMode,
      isSettled: () => false,
      whenDelivered: forgetEverywhere,
    };
  }

  private newConversation(): Conversation {
    return new Conversation(steadyNow, () => this.settings().holdMinutes * 60_000, identityOf);
  }
}

/** The real path or, for a file with hard links, its number on its disk. */
const identityOf = memoizePerTick((path) => {
  try {
    const stats = statOf(path);
    return stats && stats.nlink > 1 ? `${stats.dev}:${stats.ino}` : realPathOf(path);
  } catch {
    return path;
  }
});
