import type { EventType, HookAnswer, HookEvent } from '../../clients/events';
import type { Endpoint } from '../endpoint';

/** Answers one type of event. It may never wait for the hub. */
export type HookHandler<Type extends EventType = EventType> = (
  endpoint: Endpoint,
  event: HookEvent<Type>,
) => HookAnswer | undefined | Promise<HookAnswer | undefined>;

export type HookHandlers = { [Type in EventType]: HookHandler<Type>[] };
