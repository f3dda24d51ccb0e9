import { LRUCache } from 'lru-cache';
import type { MailEvent } from '../../core/bus/agents/caller';
import type { Message } from '../../core/bus/messages/messages';
import { isUnderWakeCap } from '../../core/bus/messages/waking';
import { renderArrival } from '../../core/bus/render';
import { roomOfId } from '../../core/bus/rooms/address';
import type { Settings } from '../../core/settings/schema';
import type { HubClient } from '../../hub/client';
import { inBackground } from '../log';
import type { Identity } from './identity';

/** The undelivered mail that the hub has pushed here, for the hooks to hand over. */
export class Mailbox {
  private readonly waiting = new Map<string, MailEvent>();
  /** What was handed over, since the hub may push it again before it hears so. */
  private readonly handedOver = new LRUCache<string, true>({ max: 2000 });

  private readonly previewed = new LRUCache<string, true>({ max: 2000 });

  constructor(
    private readonly hub: HubClient,
    private readonly identity: Identity,
    private readonly settings: () => Settings,
  ) {
    hub.events.on((event) => {
      if (event.type === 'mail') this.waiting.set(event.name, event);
    });
  }

  /** New mail for a conversation, as text to add to it. With `toWake`, only what is worth making it take a turn for. */
  take(subagent: string | undefined, toWake = false): string | undefined {
    for (const name of this.identity.namesReadBy(subagent)) {
      const mail = this.waiting.get(name);
      if (!mail || (toWake && !isUnderWakeCap(mail.wakes, Date.now(), this.settings().wakesPerHour))) continue;
      const fresh = (toWake ? mail.waking : mail.messages).filter(
        (message) => !this.handedOver.has(keyOf(name, message)),
      );
      if (fresh.length === 0) continue;
      const { text, ids } = renderArrival(fresh, toWake ? 0 : mail.remaining);
      if (toWake) mail.wakes.push(Date.now());
      this.delivered(name, fresh.slice(0, ids.length), toWake);
      return text;
    }
    return undefined;
  }

  /** New mail, once, where the text may not reach the model. It stays undelivered, so `take` will give it again. */
  preview(subagent: string | undefined): string | undefined {
    for (const name of this.identity.namesReadBy(subagent)) {
      const isNew = (key: string) => !this.handedOver.has(key) && !this.previewed.has(key);
      const fresh = this.waiting.get(name)?.messages.filter((message) => isNew(keyOf(name, message))) ?? [];
      if (fresh.length === 0) continue;
      const { text, ids } = renderArrival(fresh);
      for (const message of fresh.slice(0, ids.length)) this.previewed.set(keyOf(name, message), true);
      return text;
    }
    return undefined;
  }

  delivered(agent: string, messages: Message[], woke = false): void {
    const fresh = messages.filter((message) => !this.handedOver.has(keyOf(agent, message)));
    if (this.identity.names.includes(agent))
      for (const message of fresh) this.handedOver.set(keyOf(agent, message), true);
    if (fresh.length > 0)
      inBackground(this.hub.call('confirmDelivery', { agent, ids: fresh.map(({ id }) => id), woke }));
  }
}

/** A room's mail is pushed under the address there, but an inbox shows it under the agent's own name. */
const keyOf = (agent: string, { id, ts }: Message) => `${roomOfId(id) ?? agent} ${id} ${ts}`;
