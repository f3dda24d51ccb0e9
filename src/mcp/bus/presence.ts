import type { Activity } from '../../core/bus/agents/caller';
import type { ConversationId } from '../../core/cache/heldLines/conversations';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** While nothing changes, the hub hears this often that the agent is still making calls. */
const REMINDER_MS = 30_000;

/** Tells the hub what this agent is doing, without ever waiting for it. */
export class Presence {
  private mainActivity: Activity = 'idle';
  private readonly atPrompts = new Set<string>();
  private sentAt = -Infinity;
  private sentWorktree: string | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {}

  /** A subagent in the background does not make its session busy, but its permission prompt does make it wait. */
  set({ session, agent }: ConversationId, activity: Activity): void {
    const { identity } = this;
    if (activity === 'waiting') this.atPrompts.add(agent);
    else this.atPrompts.delete(agent);
    if (!agent && activity !== 'waiting') this.mainActivity = activity;
    const before = identity.activity;
    identity.activity = this.atPrompts.size > 0 ? 'waiting' : this.mainActivity;
    // Idle is always said, because the hub takes a session that it has woken to be working.
    if (identity.enterSession(session) || identity.activity !== before || activity === 'idle') this.send();
    else this.toolCalled();
  }

  toolCalled(): void {
    // A client with no hooks joins when it first uses the bus, so that one that only reads files is not listed.
    const takesPart =
      this.identity.name !== undefined || this.identity.activity !== undefined || this.identity.hasChosenName;
    const hasMoved = () => this.identity.place().worktree !== this.sentWorktree;
    if (takesPart && (Math.abs(Date.now() - this.sentAt) > REMINDER_MS || hasMoved())) this.send();
    this.hub.stayConnected();
  }

  private send(): void {
    this.sentAt = Date.now();
    this.hub.stayConnected();
    const introduction = this.identity.introduce();
    this.sentWorktree = introduction.place.worktree;
    inBackground(this.hub.call('presence', introduction));
  }
}
