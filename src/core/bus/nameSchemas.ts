import * as z from 'zod';
import { EVERYONE, HUMAN, POSTMASTER } from './names';
import { MEMBER_NAME, ROOM_NAME } from './rooms/address';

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
