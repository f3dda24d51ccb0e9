import type { LiveUsage } from '../../usage/contextGauge';
import { activeClaims } from '../claims/claims';
import type { BusContext } from '../context';
import { countMail } from '../messages/messages';
import { isUnderWakeCap, recentWakes } from '../messages/waking';
import type { AgentRow } from './agents';
import type { Activity } from './caller';
import { EXPIRES_AFTER_MS, HAS_UNFINISHED_TASK } from './expiry';

export interface Agent {
  name: string;
  role?: string;
  state: Activity | 'offline';
  /** What it asks permission for. Only the person is told, since a command may hold a secret. */
  waitingFor?: string;
  /** Its latest call in this turn, which likewise only the person is told. */
  lastStep?: string;
  /** Seen within the last 10 minutes. */
  active: boolean;
  registeredAt: string;
  lastSeen: string;
  project?: string;
  branch?: string;
  unreadCount: number;
  claims: string[];
  /** Its mail has cost it as many turns as the setting allows, so more will wait. */
  wakeCapReached: boolean;
  /** It is idle, and no mail will start its next turn. */
  cannotBeWoken?: boolean;
  /** Its latest session's, if that has a transcript that we follow. */
  usage?: LiveUsage;
  /** For a member of a room. */
  room?: string;
  /** Its room cannot be reached, so nothing is known of what it does. */
  isOutOfReach?: boolean;
}

const ACTIVE_MS = 10 * 60_000;
/** How long after its last call a client with no hooks is taken to be at work. */
const WORKING_MS = 60_000;

/** How many agents a list holds unless its caller asks for another number. */
export const MAX_LISTED_AGENTS = 30;

/** Live ones first, and then the latest seen. One that joined by itself is listed only while it is connected. */
export function rosterRows({ bus, registry }: BusContext, withExpired = false): AgentRow[] {
  const rows = bus.sql.all<AgentRow>(
    `SELECT * FROM agents WHERE name IN (SELECT value FROM json_each(?1))
       OR named AND (last_seen > ?2 OR ${HAS_UNFINISHED_TASK})`,
    JSON.stringify(registry.heldNames()),
    withExpired ? -Infinity : bus.now() - EXPIRES_AFTER_MS,
  );
  const isLive = ({ name }: AgentRow) => Number(registry.holderOf(name) !== undefined);
  const lastSeen = (row: AgentRow) => lastSeenOf(registry, row);
  return rows.sort((a, b) => isLive(b) - isLive(a) || lastSeen(b) - lastSeen(a));
}

export const lastSeenOf = (registry: BusContext['registry'], { name, last_seen }: AgentRow): number =>
  Math.max(last_seen, registry.holderOf(name)?.lastActiveAt ?? 0);

export function describeAgent(context: BusContext, row: AgentRow): Agent {
  const { bus, registry, settings, spending, caller } = context;
  const holder = registry.holderOf(row.name);
  const lastSeen = lastSeenOf(registry, row);
  const wakes = recentWakes(bus.sql, row.name, bus.now());
  const quietMs = bus.now() - lastSeen;
  return {
    name: row.name,
    role: row.role,
    state: holder ? (holder.activity ?? (quietMs < WORKING_MS ? 'working' : 'idle')) : 'offline',
    waitingFor: caller.role === 'person' ? holder?.waitingFor : undefined,
    lastStep: caller.role === 'person' ? holder?.lastStep : undefined,
    active: quietMs < ACTIVE_MS,
    registeredAt: new Date(row.joined_at).toISOString(),
    lastSeen: new Date(lastSeen).toISOString(),
    project: row.project,
    branch: holder?.place?.branch ?? row.branch,
    unreadCount: countMail(bus.sql, row.name, 'unread'),
    claims: activeClaims(bus.sql).flatMap(({ agent, pattern }) => (agent === row.name ? [pattern] : [])),
    wakeCapReached: wakes.length > 0 && !isUnderWakeCap(wakes, bus.now(), settings().wakesPerHour),
    cannotBeWoken: isBeyondWaking(context, row.name) || undefined,
    usage: spending.usageOf(row.name, holder?.name === row.name ? holder.sessions.at(-1) : undefined),
  };
}

/** Whether the agent is idle, and nothing is waiting to start its next turn when mail comes. */
export function isBeyondWaking({ registry }: BusContext, name: string): boolean {
  const session = registry.holderOf(name);
  return (
    session?.activity === 'idle' &&
    (session.hasRefusedWake || !registry.hasWaiter(session)) &&
    !registry.isWatched(name)
  );
}
