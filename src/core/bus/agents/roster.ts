import type { LiveUsage } from '../../usage/contextGauge';
import { activeClaims } from '../claims/claims';
import type { BusContext } from '../context';
import { countMail } from '../messages/messages';
import { isUnderWakeCap, recentWakes } from '../messages/waking';
import type { AgentRow } from './agents';
import type { Activity } from './caller';

export interface Agent {
  name: string;
  role?: string;
  state: Activity | 'offline';
  /** What it asks permission for. Only the person is told, since a command may hold a secret. */
  waitingFor?: string;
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

/** Latest seen first. An agent that joined by itself is listed only while it is connected. */
export function roster(context: BusContext): Agent[] {
  const rows = context.bus.sql.all<AgentRow>(
    'SELECT * FROM agents WHERE named OR name IN (SELECT value FROM json_each(?))',
    JSON.stringify(context.registry.heldNames()),
  );
  return rows.map((row) => describeAgent(context, row)).sort((a, b) => b.lastSeen.localeCompare(a.lastSeen));
}

export function describeAgent({ bus, registry, settings, spending, caller }: BusContext, row: AgentRow): Agent {
  const holder = registry.holderOf(row.name);
  const lastSeen = Math.max(row.last_seen, holder?.lastActiveAt ?? 0);
  const wakes = recentWakes(bus.sql, row.name, bus.now());
  const quietMs = bus.now() - lastSeen;
  return {
    name: row.name,
    role: row.role,
    state: holder ? (holder.activity ?? (quietMs < WORKING_MS ? 'working' : 'idle')) : 'offline',
    waitingFor: caller.role === 'person' ? holder?.waitingFor : undefined,
    active: quietMs < ACTIVE_MS,
    registeredAt: new Date(row.joined_at).toISOString(),
    lastSeen: new Date(lastSeen).toISOString(),
    project: row.project,
    branch: holder?.place?.branch ?? row.branch,
    unreadCount: countMail(bus.sql, row.name, 'unread'),
    claims: activeClaims(bus.sql).flatMap(({ agent, pattern }) => (agent === row.name ? [pattern] : [])),
    wakeCapReached: wakes.length > 0 && !isUnderWakeCap(wakes, bus.now(), settings().wakesPerHour),
    usage: spending.usageOf(row.name, holder?.name === row.name ? holder.sessions.at(-1) : undefined),
  };
}
