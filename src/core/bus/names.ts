/** The person's inbox. */
export const HUMAN = 'human';
export const EVERYONE = '*';
