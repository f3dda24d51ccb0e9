import { LRUCache } from 'lru-cache';
import { findCollisions, RECENT_EDIT_MS, type Collision, type Surroundings } from '../../core/bus/collisions';
import { renderLapsed } from '../../core/bus/render';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** The claims and recent edits that the hub has pushed here, and which of them each conversation has been told. */
export class Neighbours {
  private around: Surroundings = { worktree: '', claims: [], edits: [] };
  private lapsed: Record<string, string[]> = {};
  private readonly told = new LRUCache<string, true>({ max: 5000 });

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
  ) {
    hub.events.on((event) => {
      if (event.type === 'claims') {
        this.around = { ...this.around, worktree: event.worktree, claims: event.claims };
        this.lapsed = event.lapsed;
      } else if (event.type === 'edits') {
        const all = [...this.around.edits, ...event.edits].filter(({ at }) => Date.now() - at < RECENT_EDIT_MS);
        this.around.edits = [...new Map(all.map((edit) => [`${edit.agent} ${edit.path}`, edit])).values()];
      }
    });
  }

  /** Lets a caller skip the work of finding real paths. */
  get isQuiet(): boolean {
    return this.around.claims.length === 0 && this.around.edits.length === 0;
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
      if (this.told.has(`${conversation} ${key}`)) return [];
      this.told.set(`${conversation} ${key}`, true);
      return [`Agent Oracle: ${text}`];
    });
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
