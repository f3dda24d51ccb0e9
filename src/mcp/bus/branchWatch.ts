import { describeError } from '../../core/base/errors';
import { noticeMerges } from '../../core/work/findMerge';
import { warnOfOverlaps } from '../../core/work/overlaps';
import type { Endpoint } from '../endpoint';
import { log } from '../log';
import { workContextAt } from '../workContext';

/** An agent edits in bursts, and each look starts git several times. */
const AFTER_EDIT_MS = 3000;
/** For what its shell changes, and for what the person merges. */
const INTERVAL_MS = 60_000;

/** Looks in the background for what only git can tell: tasks that change the same lines, and tasks that were merged by hand. */
export function watchBranches(endpoint: Endpoint): void {
  const { hub, collisions } = endpoint;
  const waiting = new Set<string | undefined>();
  let looking = Promise.resolve();

  function lookSoon(subagent: string | undefined): void {
    if (waiting.has(subagent)) return;
    waiting.add(subagent);
    const look = async () => {
      waiting.delete(subagent);
      if (!hub.isConnected) return;
      const context = await workContextAt(endpoint, subagent, new AbortController().signal);
      await noticeMerges(context);
      await warnOfOverlaps(context, context.folder);
    };
    setTimeout(
      () => void (looking = looking.then(look).catch((error: unknown) => log(describeError(error)))),
      AFTER_EDIT_MS,
    ).unref();
  }

  collisions.edited.on(({ subagent }) => lookSoon(subagent));
  setInterval(() => lookSoon(undefined), INTERVAL_MS).unref();
}
