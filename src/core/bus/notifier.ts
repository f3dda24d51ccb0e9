import type { UnsavedFiles } from '../workspace/unsaved';
import { nameOfSession } from './agents/agents';
import type { Caller, CallerEvent } from './agents/caller';
import type { AgentRegistry } from './agents/registry';
import type { Bus } from './bus';
import { activeClaims, lapsedClaims } from './claims/claims';
import { RECENT_EDIT_MS, type RecentEdit } from './claims/collisions';
import { mailOf } from './messages/messages';
import { recentWakes, wakingMail } from './messages/waking';
import { EVERYONE } from './names';
import type { Rooms } from './rooms/rooms';
import { workloadOf } from './tasks/brief';

/** No more than this is ever added to a conversation at once. */
const MESSAGES_PUSHED = 5;
const MAX_RECENT_EDITS = 1000;

/** Keeps each agent's own process supplied with its undelivered mail and its neighbours' doings, so that no hook has to ask. */
export class Notifier {
  private edits: (RecentEdit & { instance: string })[] = [];
  private readonly supplied = new WeakMap<Caller, string>();

  constructor(
    private readonly bus: Bus,
    private readonly registry: AgentRegistry,
    private readonly unsaved: Pick<UnsavedFiles, 'all' | 'changed'>,
    private readonly rooms: Rooms,
  ) {
    rooms.changed.on(({ room, touched }) => {
      if (touched?.names.has(room.address) || touched?.names.has(EVERYONE)) this.pushMail(room.address);
    });
    unsaved.changed.on(() => this.pushToAll({ type: 'unsaved', paths: unsaved.all() }));
    bus.changed.on(({ names, claims }) => {
      for (const name of names.has(EVERYONE) ? registry.heldNames() : names) this.pushMail(name);
      if (claims) for (const agent of registry.agents()) this.pushClaims(agent);
    });
    registry.changed.on(() => {
      for (const agent of registry.agents()) this.supply(agent);
    });
  }

  pushToAll(event: CallerEvent): void {
    for (const agent of this.registry.agents()) agent.push(event);
  }

  noteEdits({ instance }: Caller, agent: string, paths: string[]): void {
    const at = this.bus.now();
    const kept = this.edits.filter(
      (edit) => at - edit.at < RECENT_EDIT_MS && !(edit.agent === agent && paths.includes(edit.path)),
    );
    const edits = paths.map((path) => ({ agent, path, at, instance }));
    this.edits = [...kept, ...edits].slice(-MAX_RECENT_EDITS);
    for (const other of this.registry.agents()) if (other.instance !== instance) other.push({ type: 'edits', edits });
  }

  /** Sends everything to a connection that is new, has moved or has a new name. */
  private supply(agent: Caller): void {
    const names = this.registry.namesOf(agent);
    const key = JSON.stringify([names, agent.place?.worktree]);
    if (this.supplied.get(agent) === key) return;
    this.supplied.set(agent, key);
    for (const name of names) this.pushMail(name);
    // A resumed session's first prompt comes before it has joined again.
    const expected = agent.chosenName?.toLowerCase() ?? nameOfSession(this.bus.sql, agent.sessions.at(-1) ?? '');
    if (names.length === 0 && expected && !this.registry.holderOf(expected)) this.sendWorkload(agent, expected);
    this.pushClaims(agent);
    agent.push({ type: 'unsaved', paths: this.unsaved.all() });
    agent.push({ type: 'edits', edits: this.edits.filter(({ instance }) => instance !== agent.instance) });
  }

  private pushMail(name: string): void {
    const { sql } = this.rooms.busOf(name);
    const holder = this.registry.holderOf(name);
    this.sendWorkload(holder, name);
    holder?.push({
      type: 'mail',
      name,
      ...mailOf(sql, name, 'undelivered', MESSAGES_PUSHED),
      waking: wakingMail(sql, name, MESSAGES_PUSHED),
      wakes: recentWakes(sql, name, this.bus.now()),
    });
  }

  private sendWorkload(agent: Caller | undefined, name: string): void {
    agent?.push({ type: 'standing', standing: workloadOf(this.rooms.busOf(name).sql, name) });
  }

  private pushClaims(agent: Caller): void {
    const { sql } = this.bus;
    const claims = activeClaims(sql).filter(({ project }) => project === agent.place?.project);
    const lapsed = Object.fromEntries(this.registry.namesOf(agent).map((name) => [name, lapsedClaims(sql, name)]));
    agent.push({ type: 'claims', claims, lapsed });
  }
}
