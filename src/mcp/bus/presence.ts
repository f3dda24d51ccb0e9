import type { ObservedActivity } from '../../clients/client';
import type { HookEvent } from '../../clients/events';
import type { Activity } from '../../core/bus/agents/caller';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** While nothing changes, the hub hears this often that the agent is still making calls. */
const REMINDER_MS = 30_000;
const LOOK_MS = 1000;
/** However fast the calls come, the hub hears of the latest this often. */
const STEP_MS = 3000;

/** Tells the hub what this agent is doing, without ever waiting for it. */
export class Presence {
  private mainActivity: Activity = 'idle';
  /** What each conversation that is at a permission prompt asks for. */
  private readonly atPrompts = new Map<string, string | undefined>();
  private sentAt = -Infinity;
  private mainFolder: string | undefined;
  /** The latest hook of each conversation that is at work or at a prompt. */
  private readonly latest = new Map<string, { event: HookEvent; at: number }>();
  private stepDue: NodeJS.Timeout | undefined;
  private looking: NodeJS.Timeout | undefined;

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
    private readonly observe: (event: HookEvent) => ObservedActivity | undefined,
  ) {}

  /** A subagent in the background does not make its session busy, but its permission prompt does make it wait. */
  set(event: HookEvent, activity: Activity, waitingFor?: string): void {
    const { identity } = this;
    const { session, agent, folder } = event;
    if (activity === 'waiting' || (activity === 'working' && !agent)) this.latest.set(agent, { event, at: Date.now() });
    else this.latest.delete(agent);
    clearInterval(this.looking);
    if (this.latest.size > 0) this.looking = setInterval(() => this.look(), LOOK_MS).unref();
    if (activity === 'waiting') this.atPrompts.set(agent, waitingFor);
    else this.atPrompts.delete(agent);
    if (!agent && activity !== 'waiting') this.mainActivity = activity;
    const hasMoved = !agent && folder !== this.mainFolder;
    if (hasMoved) this.mainFolder = folder;
    const before = { activity: identity.activity, waitingFor: identity.waitingFor };
    identity.activity = this.atPrompts.size > 0 ? 'waiting' : this.mainActivity;
    [identity.waitingFor] = this.atPrompts.values();
    if (identity.activity === 'idle') identity.lastStep = undefined;
    const isNews = identity.activity !== before.activity || identity.waitingFor !== before.waitingFor;
    // Idle is always said, because the hub takes a session that it has woken to be working.
    if (identity.enterSession(session) || isNews || activity === 'idle' || hasMoved) this.send();
    else this.toolCalled();
  }

  noteStep(words: string): void {
    this.identity.lastStep = words;
    // That is no reason to start a hub that has been stopped.
    this.stepDue ??= setTimeout(() => {
      this.stepDue = undefined;
      if (this.hub.isConnected) this.send();
    }, STEP_MS).unref();
  }

  toolCalled(): void {
    // A client with no hooks joins when it first uses the bus, so that one that only reads files is not listed.
    const takesPart =
      this.identity.name !== undefined || this.identity.activity !== undefined || this.identity.hasChosenName;
    if (takesPart && Math.abs(Date.now() - this.sentAt) > REMINDER_MS) this.send();
    this.hub.stayConnected();
  }

  /** While the hooks are silent, the client's own files may show that it has moved on. */
  private look(): void {
    for (const [agent, { event, at }] of this.latest) {
      try {
        const seen = this.observe(event);
        const before = this.atPrompts.has(agent) ? 'waiting' : 'working';
        if (seen && seen.at >= at && seen.activity !== before) this.set(event, seen.activity);
      } catch {
        // The hooks' word stands.
      }
    }
  }

  private send(): void {
    this.sentAt = Date.now();
    clearTimeout(this.stepDue);
    this.stepDue = undefined;
    this.hub.stayConnected();
    inBackground(this.hub.call('presence', this.identity.introduce()));
  }
}
