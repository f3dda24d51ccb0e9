import { roomOfAddress } from '../../core/bus/rooms/address';
import { addStanding, renderBrief, type Standing } from '../../core/bus/tasks/brief';
import type { HubClient } from '../../hub/client';
import type { Identity } from './identity';
import type { Neighbours } from './neighbours';

/** What the hub has pushed here of this agent's tasks and mail, for a conversation that has lost its history. */
export class Briefs {
  private readonly standings = new Map<string, Standing>();
  /** A new process may be a resumed session. Its brief goes with the first prompt, or as soon after as the hub has sent it. */
  private isFirstOwed = true;

  constructor(
    hub: HubClient,
    private readonly identity: Identity,
    private readonly neighbours: Neighbours,
  ) {
    hub.events.on((event) => {
      if (event.type !== 'standing') return;
      // A session that had nothing in hand when it began is owed nothing for what comes later.
      if (this.standings.size === 0 && !renderBrief(event.standing, [])) this.isFirstOwed = false;
      this.standings.set(event.standing.name, event.standing);
    });
  }

  of(subagent: string | undefined): string | undefined {
    const { identity } = this;
    const name = subagent ? identity.nameOf(subagent) : (identity.name ?? [...this.standings.keys()][0]);
    const standing = name === undefined ? undefined : this.standings.get(name);
    const seats = identity.namesReadBy(subagent).filter(roomOfAddress);
    const inRooms = seats.flatMap((address) => this.standings.get(address) ?? []);
    return standing && renderBrief(inRooms.reduce(addStanding, standing), this.neighbours.claimsOf(standing.name));
  }

  takeFirst(): string | undefined {
    if (!this.isFirstOwed || this.standings.size === 0) return undefined;
    this.isFirstOwed = false;
    return this.of(undefined);
  }
}
