import * as z from 'zod';
import { findAgent, nameOfSession } from '../agents/agents';
import type { Caller } from '../agents/caller';
import { busOperation, type BusContext } from '../context';
import { agentName } from '../nameSchemas';
import { mailboxesOf } from '../rooms/routing';
import { hasWorkToOffer, offerWork } from '../tasks/offers';
import { waitUntil } from '../waiting';
import { countUnread, refreshMail } from './mailboxes';
import type { Message } from './messages';
import { isUnderWakeCap, mayWakeFor, recentWakes, wakingMail } from './waking';

/** How long a waiter gives its session's server to turn up, at launch or after the hub has restarted. */
const CONNECTION_GRACE_MS = 20_000;
/** The cap lifts with time alone, so a waiter looks again this often. */
const RECHECK_MS = 60_000;
/** By then a session that was woken has run its first hook. */
const TURN_DUE_MS = 5000;
const MAX_MESSAGES = 200;

function mailWorthATurn({ rooms, settings }: BusContext, agent: string): Message[] {
  const bus = rooms.busOf(agent);
  const mayWake = isUnderWakeCap(recentWakes(bus.sql, agent, bus.now()), bus.now(), settings().wakesPerHour);
  return mayWake ? wakingMail(bus.sql, agent, MAX_MESSAGES) : [];
}

export const wakeOperations = {
  /** For the stand-alone Stop hook. */
  wakingMail: busOperation({
    input: z.object({ agent: agentName }),
    async run(context, input) {
      const agent = context.registry.actAs(context.caller, input.agent);
      const note = await refreshMail(context, agent);
      const messages = mailboxesOf(context, agent).flatMap(({ name }) => mailWorthATurn(context, name));
      return { agent, messages, unreadCount: countUnread(context, agent), ...note };
    },
  }),

  /** Waits until the caller's session is idle with mail worth a turn. Gives none if the session ends or a newer waiter comes. */
  awaitWake: busOperation({
    input: z.object({}),
    async run(context): Promise<{ agent?: string; messages: Message[] }> {
      const { bus, registry, caller, signal } = context;
      await waitUntil(context, () => registry.connectionOf(caller) !== undefined, CONNECTION_GRACE_MS);
      const session = registry.connectionOf(caller);
      if (!session) return { messages: [] };
      session.waiter = caller;
      registry.changed.fire();
      // A session that already has a name can get mail before its first prompt.
      const earlierName = nameOfSession(bus.sql, session.sessions.at(-1) ?? '');
      if (!session.name && (session.chosenName ?? (earlierName && findAgent(bus.sql, earlierName))))
        registry.join(session);

      const isRetired = () => signal.aborted || session.waiter !== caller || registry.connectionOf(caller) !== session;
      while (!isRetired()) {
        if (seeksWork(context, session)) offerWork(context, session.name ?? '');
        const found = nextWake(context, session);
        if (found) {
          expectTurn(context, session);
          return found;
        }
        const hasNews = () => nextWake(context, session) !== undefined || seeksWork(context, session);
        await waitUntil(context, () => isRetired() || hasNews(), RECHECK_MS);
      }
      return { messages: [] };
    },
  }),
};

/** A client may refuse a wake, as when they come too fast. Then no hook follows, and it stays idle until the person types. */
function expectTurn({ bus, registry }: BusContext, session: Caller): void {
  if (!session.hasRefusedWake) session.activity = 'working';
  clearTimeout(session.turnDue);
  session.turnDue = setTimeout(() => {
    if (registry.holderOf(session.name ?? '') !== session) return;
    const isNews = !session.hasRefusedWake;
    Object.assign(session, { activity: 'idle', hasRefusedWake: true });
    registry.changed.fire();
    if (!isNews) return;
    const subject = `${session.name ?? ''} could not be woken`;
    const body = `It has mail, but its client started no turn for that. Type anything in its terminal, and it goes on.`;
    try {
      bus.tellPerson({ code: 'not_woken', subject, body, project: session.place?.project });
    } catch {
      // The list of agents shows it too.
    }
  }, TURN_DUE_MS).unref();
}

/** A session that never chose a name is the person's own, and is not to be put to work. */
const seeksWork = (context: BusContext, { name = '', activity = 'idle' }: Caller) =>
  activity === 'idle' && mayWakeFor(context.bus.sql, name) && hasWorkToOffer(context, name);

function nextWake(context: BusContext, session: Caller) {
  if ((session.activity ?? 'idle') !== 'idle') return undefined;
  const mail = context.registry.namesOf(session).map((agent) => ({ agent, messages: mailWorthATurn(context, agent) }));
  return mail.find(({ messages }) => messages.length > 0);
}
