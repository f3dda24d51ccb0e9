import { expect } from 'vitest';

/** A property that allows a refusal also holds of code that refuses everything. This counts the inputs that got further. */
export function acceptance() {
  let [given, accepted] = [0, 0];
  return {
    note(isAccepted) {
      given++;
      if (isAccepted) accepted++;
    },
    expectSome: () => expect(accepted, `inputs accepted, of ${given}`).toBeGreaterThan(given / 100),
  };
}
