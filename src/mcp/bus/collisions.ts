import { LRUCache } from 'lru-cache';
import { Emitter } from '../../core/base/emitter';
import {
  findCollisions,
  lastingKeys,
  RECENT_EDIT_MS,
  type Collision,
  type PeerActivity,
} from '../../core/bus/claims/collisions';
import { renderLapsed } from '../../core/bus/render';
import type { CallOrigin } from '../../core/cache/heldLines/conversations';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** The claims and recent edits that the hub has pushed here, and which of them each conversation has been told. */
export class CollisionWatch {
  /** A file was changed by one of this agent's conversations. */
  readonly edited = new Emitter<{ subagent?: string }>();
  private activity: PeerActivity = { claims: [], edits: [], unsaved: [] };
  private lapsed: Record<string, string[]> = {};
  /** By collision, the conversations that have been told. */
  private readonly told = new LRUCache<string, Set<string>>({ max: 5000, ttl: RECENT_EDIT_MS });

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {
    hub.events.on((event) => {
      const before = lastingKeys(this.activity);
      if (event.type === 'unsaved') this.activity.unsaved = event.paths;
      else if (event.type === 'claims') {
        this.activity.claims = event.claims;
        this.lapsed = event.lapsed;
      } else if (event.type === 'edits') {
        const all = [...this.activity.edits, ...event.edits].filter(({ at }) => Date.now() - at < RECENT_EDIT_MS);
        this.activity.edits = [...new Map(all.map((edit) => [`${edit.agent} ${edit.path}`, edit])).values()];
      }
      const remaining = new Set(lastingKeys(this.activity));
      for (const key of before) if (!remaining.has(key)) this.told.delete(key);
    });
  }

  claimsOf(name: string): string[] {
    return this.activity.claims.flatMap(({ agent, pattern }) => (agent === name ? [pattern] : []));
  }

  /** With no peer at work and nothing unsaved, a call need not look up where its file is. */
  get isQuiet(): boolean {
    const { claims, edits, unsaved } = this.activity;
    return claims.length + edits.length + unsaved.length === 0;
  }

  find(subagent: string | undefined, realPath: string, worktree: string): Collision[] {
    const { identity } = this;
    const own = subagent
      ? [identity.name, identity.nameOf(subagent)].filter((name) => name !== undefined)
      : identity.namesReadBy(undefined);
    return findCollisions(this.activity, own, realPath, worktree, Date.now());
  }

  /** The collisions that this conversation has not yet been told. */
  newWarnings(
    { key: conversation, subagent }: Pick<CallOrigin, 'key' | 'subagent'>,
    realPath: string,
    worktree: string,
  ): string[] {
    return this.find(subagent, realPath, worktree).flatMap(({ key, text }) => {
      const told = this.told.get(key) ?? new Set();
      if (told.has(conversation)) return [];
      // A claim is told once for as long as it stands, and an edit once while it is recent.
      this.told.set(key, told.add(conversation), lastingKeys(this.activity).includes(key) ? { ttl: 0 } : {});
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
    this.edited.fire({ subagent });
    inBackground(this.hub.call('noteEdits', { paths: [realPath], agent: this.identity.nameOf(subagent) }));
  }
}
