import * as z from 'zod';
import type { ToolUse } from '../../clients/events';
import { realPathOf, resolveGiven } from '../../core/base/paths';
import { keyOf } from '../../core/cache/heldLines/conversations';
import { findWorktree } from '../../core/workspace/worktree';
import { TOOLS } from '../catalogue';
import { inBackground } from '../log';
import type { HookHandler } from './handler';

const ourChange = z.object({ path: z.string(), dry_run: z.literal(false).optional() });

/** The real path that a call changes, whether by the client's tools or by ours. */
function changedBy({ file, ourName, input }: ToolUse, base: () => string): string | undefined {
  if (file?.kind === 'change') return realPathOf(file.path);
  const isChange = TOOLS.some(({ name, effect }) => effect === 'changesFiles' && name === ourName);
  const path = isChange ? ourChange.safeParse(input).data?.path : undefined;
  return path && realPathOf(resolveGiven(base(), path));
}

/** A note would arrive only after the change. Asking is the one way to come before it. */
export const askBeforeCollision: HookHandler<'toolStarting'> = ({ collisions, settings, places }, event) => {
  const base = () => places.baseAt(event.folder);
  const path = settings().askBeforeCollisions ? changedBy(event.call, base) : undefined;
  const found = path ? collisions.find(event.agent, path, findWorktree(base())) : [];
  return { ask: found.flatMap(({ isHere, text }) => (isHere ? [text] : [])).join(' ') };
};

export const reportEdit: HookHandler<'toolFinished'> = ({ collisions, hub, identity }, { agent, call: { file } }) => {
  if (file?.kind !== 'change') return;
  const path = realPathOf(file.path);
  collisions.reportEdit(agent, path);
  inBackground(hub.call('warnIfUnsaved', { path, agent: identity.nameOf(agent) ?? identity.name }));
};

export const warnOfCollisions: HookHandler<'resultsDelivered'> = ({ collisions, places }, event) => {
  const origin = { key: keyOf(event), subagent: event.agent };
  const warnings = event.calls.flatMap(({ file }) =>
    file && !collisions.isQuiet
      ? collisions.newWarnings(origin, realPathOf(file.path), findWorktree(places.baseAt(event.folder)))
      : [],
  );
  return { context: [...warnings, ...collisions.newLapses(event.agent)].join('\n') };
};
