import { resolve } from 'node:path';
import * as z from 'zod';
import { adding, type HookOutput, type HookPayload } from '../../clients/claude/hooks';
import { TOOL_PREFIX } from '../../clients/claude/settings';
import { parseFileCall } from '../../clients/claude/toolResults';
import { realPathOf } from '../../core/base/paths';
import { keyOf } from '../../core/cache/heldLines/conversations';
import { TOOLS } from '../catalogue';
import type { Endpoint } from '../endpoint';

/** The file that a call is about to change, whether by the client's tools or by ours. */
function changedBy({ tool, input, cwd }: HookPayload): string | undefined {
  if (tool === 'Edit' || tool === 'Write') return parseFileCall(tool, input, cwd)?.path;
  const isOurs = TOOLS.some(({ name, effect }) => effect === 'changesFiles' && TOOL_PREFIX + name === tool);
  const path = isOurs
    ? z.object({ path: z.string(), dry_run: z.literal(false).optional() }).safeParse(input).data?.path
    : undefined;
  return path && resolve(cwd, path);
}

/** A note would arrive only after the change. Asking is the one way to come before it. */
export function askBeforeCollision({ collisions, settings }: Endpoint, payload: HookPayload): HookOutput | undefined {
  const path = !collisions.isQuiet && settings().askBeforeCollisions ? changedBy(payload) : undefined;
  const found = path ? collisions.collisions(payload.agent, realPathOf(path)).filter(({ isHere }) => isHere) : [];
  if (found.length === 0) return undefined;
  return { permissionDecision: 'ask', permissionDecisionReason: found.map(({ text }) => text).join(' ') };
}

export function reportEdit({ collisions }: Endpoint, payload: HookPayload): undefined {
  const path = changedBy(payload);
  if (path) collisions.reportEdit(payload.agent, realPathOf(path));
}

export function warnOfCollisions({ collisions }: Endpoint, payload: HookPayload): HookOutput | undefined {
  const calls = collisions.isQuiet ? [] : payload.calls;
  const paths = calls.flatMap(({ tool, input }) => parseFileCall(tool, input, payload.cwd)?.path ?? []);
  const warnings = paths.flatMap((path) => collisions.newWarnings(keyOf(payload), payload.agent, realPathOf(path)));
  return adding([...warnings, ...collisions.newLapses(payload.agent)].join('\n'));
}
