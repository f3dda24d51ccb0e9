/** The person's inbox. */
export const HUMAN = 'human';
export const EVERYONE = '*';
/** The sender of the bus's own notices. */
export const POSTMASTER = 'postmaster';
