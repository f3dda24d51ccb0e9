import type { HookEvent } from '../../clients/events';
import type { Activity } from '../../core/bus/agents/caller';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** While nothing changes, the hub hears this often that the agent is still making calls. */
const REMINDER_MS = 30_000;

/** Tells the hub what this agent is doing, without ever waiting for it. */
export class Presence {
  private mainActivity: Activity = 'idle';
  /** What each conversation that is at a permission prompt asks for. */
  private readonly atPrompts = new Map<string, string | undefined>();
  private sentAt = -Infinity;
  private mainFolder: string | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {}

  /** A subagent in the background does not make its session busy, but its permission prompt does make it wait. */
  set({ session, agent, folder }: HookEvent, activity: Activity, waitingFor?: string): void {
    const { identity } = this;
    if (activity === 'waiting') this.atPrompts.set(agent, waitingFor);
    else this.atPrompts.delete(agent);
    if (!agent && activity !== 'waiting') this.mainActivity = activity;
    const hasMoved = !agent && folder !== this.mainFolder;
    if (hasMoved) this.mainFolder = folder;
    const before = { activity: identity.activity, waitingFor: identity.waitingFor };
    identity.activity = this.atPrompts.size > 0 ? 'waiting' : this.mainActivity;
    [identity.waitingFor] = this.atPrompts.values();
    const isNews = identity.activity !== before.activity || identity.waitingFor !== before.waitingFor;
    // Idle is always said, because the hub takes a session that it has woken to be working.
    if (identity.enterSession(session) || isNews || activity === 'idle' || hasMoved) this.send();
    else this.toolCalled();
  }

  toolCalled(): void {
    // A client with no hooks joins when it first uses the bus, so that one that only reads files is not listed.
    const takesPart =
      this.identity.name !== undefined || this.identity.activity !== undefined || this.identity.hasChosenName;
    if (takesPart && Math.abs(Date.now() - this.sentAt) > REMINDER_MS) this.send();
    this.hub.stayConnected();
  }

  private send(): void {
    this.sentAt = Date.now();
    this.hub.stayConnected();
    inBackground(this.hub.call('presence', this.identity.introduce()));
  }
}
