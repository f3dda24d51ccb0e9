import { roomOfAddress } from '../../core/bus/rooms/address';
import { addWorkload, renderBrief, type Workload } from '../../core/bus/tasks/brief';
import type { HubClient } from '../../hub/client';
import type { CollisionWatch } from './collisions';
import type { Identity } from './identity';

/** What the hub has pushed here of this agent's tasks and mail, for a conversation that has lost its history. */
export class Briefs {
  private readonly workloads = new Map<string, Workload>();
  /** A new process may be a resumed session. Its brief goes with the first prompt, or as soon after as the hub has sent it. */
  private isFirstOwed = true;
  private wasHeld = false;

  constructor(
    hub: HubClient,
    private readonly identity: Identity,
    private readonly collisions: CollisionWatch,
  ) {
    hub.events.on((event) => {
      if (event.type !== 'standing') return;
      // A session that had nothing in hand when it began is owed nothing for what comes later.
      if (this.workloads.size === 0 && !renderBrief(event.standing, [])) this.isFirstOwed = false;
      this.workloads.set(event.standing.name, event.standing);
    });
  }

  of(subagent: string | undefined): string | undefined {
    const { identity } = this;
    const name = subagent ? identity.nameOf(subagent) : (identity.name ?? [...this.workloads.keys()][0]);
    const workload = name === undefined ? undefined : this.workloads.get(name);
    const seats = identity.namesReadBy(subagent).filter(roomOfAddress);
    const inRooms = seats.flatMap((address) => this.workloads.get(address) ?? []);
    return workload && renderBrief(inRooms.reduce(addWorkload, workload), this.collisions.claimsOf(workload.name));
  }

  noteHold(): void {
    this.wasHeld = true;
  }

  endHold(): void {
    this.wasHeld = false;
  }

  /** Whether a conversation that was just cleared is still at the same work: we advised that, or it has a task in progress. */
  goesOnAfterClear(): boolean {
    const { wasHeld } = this;
    this.endHold();
    const { name = [...this.workloads.keys()][0] ?? '' } = this.identity;
    return (
      wasHeld ||
      [name, ...this.identity.namesReadBy(undefined)].some((own) => this.workloads.get(own)?.hasTaskInProgress)
    );
  }

  takeFirst(): string | undefined {
    if (!this.isFirstOwed || this.workloads.size === 0) return undefined;
    this.isFirstOwed = false;
    return this.of(undefined);
  }
}
