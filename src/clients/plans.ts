import type { Environment } from '../core/base/environment';
import type { ClientOf } from '../core/base/operation';
import type { planOperations } from '../core/usage/planOperations';
import { presentWindows, type PlanReading, type PlanWindow } from '../core/usage/plans';
import { clientsWith } from './clients';

/** What the clients' newest logs say. */
export const loggedReadings = (env: Environment): PlanReading[] =>
  clientsWith('loggedPlan').flatMap(({ loggedPlan }) => loggedPlan.latest(env));

/** The present windows of every client's plan. What cannot be learnt is left out, so this never fails. */
export async function readPlans(hub: ClientOf<typeof planOperations>, env: Environment): Promise<PlanWindow[]> {
  const stored = await hub.call('plans', {}).catch(() => []);
  return presentWindows([...stored, ...loggedReadings(env)], Date.now());
}
