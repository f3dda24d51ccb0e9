import * as z from 'zod';
import { EVERYONE, HUMAN, POSTMASTER } from './names';
import { addressIn, MEMBER_NAME, ROOM_NAME, roomOfId } from './rooms/address';

const NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const NAME_RULE = 'must be 1 to 64 letters, digits, - or _, starting with a letter or digit';

// Refinements, because a pattern in the schema would cost tokens in every tool that takes a name.
const lowerCase = z.string().trim().toLowerCase();

/** A name on this machine, or `name@room`. `others` may stand for a name in the first, the second or both. */
const address = (others: { local?: string; inRoom?: string }, rule = NAME_RULE) =>
  lowerCase.refine((text) => {
    const [name = '', room, ...rest] = text.split('@');
    if (room === undefined) return name === others.local || NAME.test(name);
    return rest.length === 0 && ROOM_NAME.test(room) && (name === others.inRoom || MEMBER_NAME.test(name));
  }, rule);

export const agentName = lowerCase.refine((name) => NAME.test(name), NAME_RULE);
export const agentAddress = address({});
export const recipientAddress = address({ local: EVERYONE, inRoom: EVERYONE }, `${NAME_RULE}, or * for all`);
/** `@room` leaves a task for anyone in that room. */
export const assigneeAddress = address({ inRoom: '' });

export const roomName = lowerCase.refine(
  (name) => ROOM_NAME.test(name),
  'must be 1 to 63 letters, digits or -, starting with a letter or digit',
);
export const memberName = lowerCase
  .refine(
    (name) => MEMBER_NAME.test(name),
    'must be 1 to 64 letters, digits, . - or _, starting with a letter or digit',
  )
  .refine((name) => name !== HUMAN && name !== POSTMASTER, `must be an agent's name, not ${HUMAN} or ${POSTMASTER}`);

/** The names and ids that a record of one room may hold. */
export function roomSchemas(room: string) {
  const name = z
    .string()
    .refine((text) => ![HUMAN, POSTMASTER].some((reserved) => text === addressIn(room, reserved)), {
      error: `must be an agent: a room has no ${HUMAN} or ${POSTMASTER}`,
    })
    .refine(
      (text) => text.endsWith(`@${room}`) && MEMBER_NAME.test(text.slice(0, -room.length - 1)),
      `must be in room ${room} too, as in name@${room}`,
    );
  const id = z.string().refine((text) => roomOfId(text) === room, `must be in room ${room} too, as in ${room}:m1`);
  const nameOr = (other: string) =>
    z.union([z.literal(other), name], `must be in room ${room} too, as in name@${room}`);
  return { id, name, nameOr };
}

export type RoomSchemas = ReturnType<typeof roomSchemas>;
