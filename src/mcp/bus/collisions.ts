import { LRUCache } from 'lru-cache';
import {
  findCollisions,
  lastingKeys,
  RECENT_EDIT_MS,
  type Collision,
  type PeerActivity,
} from '../../core/bus/claims/collisions';
import { renderLapsed } from '../../core/bus/render';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** The claims and recent edits that the hub has pushed here, and which of them each conversation has been told. */
export class CollisionWatch {
  private around: PeerActivity = { worktree: '', claims: [], edits: [], unsaved: [] };
  private lapsed: Record<string, string[]> = {};
  /** By collision, the conversations that have been told. */
  private readonly told = new LRUCache<string, Set<string>>({ max: 5000, ttl: RECENT_EDIT_MS });

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {
    hub.events.on((event) => {
      const before = lastingKeys(this.around);
      if (event.type === 'unsaved') this.around.unsaved = event.paths;
      else if (event.type === 'claims') {
        this.around = { ...this.around, worktree: event.worktree, claims: event.claims };
        this.lapsed = event.lapsed;
      } else if (event.type === 'edits') {
        const all = [...this.around.edits, ...event.edits].filter(({ at }) => Date.now() - at < RECENT_EDIT_MS);
        this.around.edits = [...new Map(all.map((edit) => [`${edit.agent} ${edit.path}`, edit])).values()];
      }
      const standing = new Set(lastingKeys(this.around));
      for (const key of before) if (!standing.has(key)) this.told.delete(key);
    });
  }

  /** Lets a caller skip the work of finding real paths. */
  get isQuiet(): boolean {
    const { claims, edits, unsaved } = this.around;
    return claims.length + edits.length + unsaved.length === 0;
  }

  claimsOf(name: string): string[] {
    return this.around.claims.flatMap(({ agent, pattern }) => (agent === name ? [pattern] : []));
  }

  collisions(subagent: string | undefined, realPath: string): Collision[] {
    if (this.isQuiet) return [];
    const { identity } = this;
    const own = subagent
      ? [identity.name, identity.nameOf(subagent)].filter((name) => name !== undefined)
      : identity.namesReadBy(undefined);
    return findCollisions(this.around, own, realPath, Date.now());
  }

  /** The collisions that this conversation has not yet been told. */
  newWarnings(conversation: string, subagent: string | undefined, realPath: string): string[] {
    return this.collisions(subagent, realPath).flatMap(({ key, text }) => {
      const told = this.told.get(key) ?? new Set();
      if (told.has(conversation)) return [];
      // A claim is told once for as long as it stands, and an edit once while it is recent.
      this.told.set(key, told.add(conversation), lastingKeys(this.around).includes(key) ? { ttl: 0 } : {});
      return [`Agent Oracle: ${text}`];
    });
  }

  /** A conversation that has lost its history must be told again. */
  forget(conversation: string): void {
    for (const told of this.told.values()) told.delete(conversation);
  }

  newLapses(subagent: string | undefined): string[] {
    return this.identity.namesReadBy(subagent).flatMap((agent) => {
      const patterns = this.lapsed[agent]?.splice(0) ?? [];
      if (patterns.length === 0) return [];
      inBackground(this.hub.call('lapseTold', { agent }));
      return [`Agent Oracle: ${renderLapsed(patterns)}`];
    });
  }

  reportEdit(subagent: string | undefined, realPath: string): void {
    inBackground(this.hub.call('noteEdits', { paths: [realPath], agent: this.identity.nameOf(subagent) }));
  }
}
