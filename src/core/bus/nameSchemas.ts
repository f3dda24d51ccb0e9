import * as z from 'zod';
import { EVERYONE } from './names';

const NAME = /^[a-z0-9][a-z0-9_-]{0,63}$/;
const NAME_RULE = 'must be 1 to 64 letters, digits, - or _, starting with a letter or digit';

// Refinements, because a pattern in the schema would cost tokens in every tool that takes a name.
const lowerCase = z.string().trim().toLowerCase();
export const agentName = lowerCase.refine((name) => NAME.test(name), NAME_RULE);
export const recipientName = lowerCase.refine(
  (name) => name === EVERYONE || NAME.test(name),
  `${NAME_RULE}, or * for all`,
);
