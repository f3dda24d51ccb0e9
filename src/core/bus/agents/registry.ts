import { Emitter } from '../../base/emitter';
import { Refusal } from '../../base/errors';
import { parseLabelled } from '../../base/operation';
import type { Place } from '../../workspace/worktree';
import type { Bus } from '../bus';
import { activeClaims } from '../claims/claims';
import { HUMAN, POSTMASTER } from '../names';
import { agentName } from '../nameSchemas';
import { roomOfAddress } from '../rooms/address';
import { isWorker } from '../tasks/work';
import { currentName, findAgent, hasSession, isKnownName, nameOfSession } from './agents';
import type { Caller, CallerEvent, Introduction } from './caller';
import { generateName } from './generateName';

/** Who is connected, which names each connection holds, and so who may act as whom. */
export class AgentRegistry {
  readonly changed = new Emitter();
  /** With the names that a connection held when it ended. */
  readonly left = new Emitter<string[]>();
  private readonly callers = new Set<Caller>();
  private readonly holders = new Map<string, Caller>();

  constructor(private readonly bus: Bus) {}

  connect({ names, ...introduction }: Introduction, push: (event: CallerEvent) => void): Caller {
    const caller: Caller = { ...introduction, lastActiveAt: this.bus.now(), placesByName: new Map(), push };
    for (const other of this.callers) if (other.instance === caller.instance) this.forget(other);
    this.callers.add(caller);
    for (const [index, name] of names.entries()) {
      if (this.holders.has(name) || !findAgent(this.bus.sql, name)) continue;
      if (index === 0) caller.name = name;
      this.holders.set(name, caller);
    }
    if (names.length > 0) this.announce(caller);
    else if (caller.role === 'agent') this.changed.fire();
    return caller;
  }

  disconnect(caller: Caller): void {
    const names = this.namesOf(caller);
    this.forget(caller);
    if (names.length === 0) return;
    this.bus.commit('seen', { names });
    this.left.fire(names);
    const hasClaims = activeClaims(this.bus.sql).some(({ agent }) => names.includes(agent));
    if (hasClaims) this.bus.commit('lapse', { agents: names });
  }

  agents(): Caller[] {
    return [...this.callers].filter(({ role }) => role === 'agent');
  }

  hasPerson(): boolean {
    return [...this.callers].some(({ role }) => role === 'person');
  }

  hasWaiter({ waiter }: Caller): boolean {
    return waiter !== undefined && this.callers.has(waiter);
  }

  isWatched(name: string): boolean {
    return [...this.callers].some(({ watched }) => watched === name);
  }

  holderOf(name: string): Caller | undefined {
    return this.holders.get(name);
  }

  /** Where the holder of a name is. A subagent may be in another worktree than its connection. */
  placeOf(name: string): Place | undefined {
    const holder = this.holders.get(name);
    return holder?.name === name ? holder.place : holder?.placesByName.get(name);
  }

  heldNames(): string[] {
    return [...this.holders.keys()];
  }

  namesOf(caller: Caller): string[] {
    return this.heldNames().filter((name) => this.holders.get(name) === caller);
  }

  /** Gives an agent's connection its name: the one that it or its session had, the one it was given, or a new one. */
  join(caller: Caller): string {
    const { sql } = this.bus;
    const session = sessionOf(caller);
    const chosenName = chosenNameOf(caller);
    const isFree = (name: string | undefined) =>
      name !== undefined && ![HUMAN, POSTMASTER].includes(name) && !this.holders.has(name);
    const before = caller.name;
    const resumed = nameOfSession(sql, session);
    // A worker that has since chosen another name still has the given one in its environment.
    const given = chosenName && currentName(sql, chosenName) === resumed ? resumed : chosenName;
    const name =
      (before ? [resumed] : [given, resumed]).find(isFree) ??
      before ??
      generateName(caller.place?.project, (candidate) => isKnownName(sql, candidate));
    const { project, branch } = caller.place ?? {};
    this.bus.commit('register', { name, named: name === chosenName, project, branch, session });
    if (before && before !== name && !findAgent(sql, before)?.named) this.holders.delete(before);
    if (!before && chosenName && name !== given) {
      const body = `The name "${chosenName}" is not free, so this session goes by "${name}".`;
      this.bus.commit('send', { from: POSTMASTER, to: name, code: 'name_taken', body });
    }
    this.hold(caller, name, true);
    return name;
  }

  /** With `asOwn`, the name becomes the connection's own, and takes over from one that it was given on joining or for a task. */
  register(caller: Caller, place: Place | undefined, name: string, role: string | undefined, asOwn: boolean): void {
    if (name === HUMAN) throw new Refusal('name_reserved', `"${HUMAN}" is the person's name.`, 'Choose another.');
    this.actAs(caller, name);
    const given = chosenNameOf(caller);
    const ownName = caller.name ?? (given && !this.holders.has(given) ? given : undefined);
    const own = ownName === undefined ? undefined : findAgent(this.bus.sql, ownName);
    const becomesOwn = asOwn && caller.role === 'agent';
    const replaces =
      becomesOwn && own && own.name !== name && (!own.named || isWorker(this.bus.sql, own.name)) ? own.name : undefined;
    const { project, branch } = place ?? {};
    const session = becomesOwn ? sessionOf(caller) : undefined;
    this.bus.commit('register', { name, named: true, role, project, branch, session, replaces });
    if (replaces) this.holders.delete(replaces);
    caller.placesByName.set(name, place);
    if (caller.role === 'agent') this.hold(caller, name, becomesOwn);
  }

  /** Gives an address in a room to a connection, or to none. It holds that beside its own name. */
  assignAddress(address: string, caller: Caller | undefined): void {
    const before = this.holders.get(address);
    if (before === caller) return;
    if (caller) this.holders.set(address, caller);
    else this.holders.delete(address);
    for (const affected of [before, caller]) if (affected) this.announce(affected);
  }

  release(name: string): void {
    const holder = this.holders.get(name);
    this.holders.delete(name);
    if (holder?.name === name) holder.name = this.namesOf(holder).find((other) => !roomOfAddress(other));
    if (holder) this.announce(holder);
  }

  /** The name under which `caller` acts: `name` if it may use that, and its own if none is given. */
  actAs(caller: Caller, name: string | undefined): string {
    name ??= this.defaultName(caller);
    const refusal = this.refusalToActAs(caller, name);
    if (refusal) throw refusal;
    return name;
  }

  refusalToActAs(caller: Caller, name: string): Refusal | undefined {
    if (name === HUMAN && caller.role !== 'person') {
      const message = `Only the editor and an interactive terminal act as "${HUMAN}", and for tasks the user's own scripts.`;
      return new Refusal('name_reserved', message, 'Use a name of your own.');
    }
    if (name === POSTMASTER) return new Refusal('name_reserved', `"${name}" is the bus's own name.`, 'Choose another.');
    const holder = this.holders.get(name);
    if (!holder || caller.role === 'person' || caller.role === 'script') return undefined;
    const own = this.connectionOf(caller);
    if (own ? holder === own : name === caller.chosenName?.toLowerCase()) return undefined;
    const suggestion = own?.name ? `You are "${own.name}".` : 'Use a name of your own.';
    return new Refusal('name_taken', `"${name}" belongs to another live session.`, suggestion);
  }

  /** Whether mail that `caller` has seen counts as delivered to `name`. An onlooker must not take it from a session. */
  isRecipient(caller: Caller, name: string): boolean {
    if (name === HUMAN || caller.role === 'person') return name === HUMAN && caller.role === 'person';
    const holder = this.holders.get(name);
    return holder ? holder === this.connectionOf(caller) : !hasSession(this.bus.sql, name);
  }

  defaultName(caller: Caller): string {
    const connection = this.connectionOf(caller);
    const name = connection ? (connection.name ?? this.join(connection)) : chosenNameOf(caller);
    if (name !== undefined) return name;
    if (caller.role === 'person') return HUMAN;
    const cure = 'Pass --agent (for a message, --from), or set ORACLE_AGENT_NAME. Your own name is human.';
    throw new Refusal('invalid_argument', 'A name is required.', cure);
  }

  /** The MCP connection that is `caller`, or whose session ran it. */
  connectionOf(caller: Caller): Caller | undefined {
    if (caller.role !== 'agentShell') return caller.role === 'agent' ? caller : undefined;
    return this.agents().find(({ sessions }) => sessions.some((id) => caller.sessions.includes(id)));
  }

  private hold(caller: Caller, name: string, asOwn: boolean): void {
    this.holders.set(name, caller);
    if (asOwn) caller.name = name;
    this.announce(caller);
  }

  private forget(caller: Caller): void {
    for (const name of this.namesOf(caller)) this.holders.delete(name);
    this.callers.delete(caller);
    if (caller.role === 'agent' || this.agents().some(({ waiter }) => waiter === caller)) this.changed.fire();
  }

  private announce(caller: Caller): void {
    caller.push({ type: 'identity', name: caller.name, names: this.namesOf(caller) });
    this.changed.fire();
  }
}

const sessionOf = (caller: Caller) => caller.sessions.at(-1) ?? caller.instance;

const chosenNameOf = ({ chosenName }: Caller) => parseLabelled('ORACLE_AGENT_NAME', agentName.optional(), chosenName);
