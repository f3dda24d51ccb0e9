/** ORACLE_STRESS=short is the run for CI. ORACLE_STRESS_SEED picks other moments and inputs. */
export const IS_SHORT = process.env.ORACLE_STRESS === 'short';
const SEED = Number(process.env.ORACLE_STRESS_SEED ?? 1);

export const fuzzing = (fullRuns) => ({ seed: SEED, numRuns: IS_SHORT ? Math.ceil(fullRuns / 10) : fullRuns });

/** Whole numbers below a bound, the same for the same seed and stream. */
export function randomBelow(stream = 0) {
  let state = SEED * 7919 + stream * 104_729 + 1;
  return (bound) => Math.floor(((state = (state * 48_271) % 2_147_483_647) / 2_147_483_647) * bound);
}
