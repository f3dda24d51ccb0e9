import { realPathOf } from '../../core/base/paths';
import { keyOf } from '../../core/cache/heldLines/conversations';
import { rangeOf } from '../../core/cache/heldLines/heldFile';
import { renderWorkBrief } from '../../core/work/workBrief';
import { isSecretPath } from '../../core/workspace/secrets';
import { findWorktree } from '../../core/workspace/worktree';
import type { HookHandler } from './handler';

/** Well inside the hook's own timeout. */
const VERDICT_TIMEOUT_MS = 1200;

export const noteWork: HookHandler<'toolFinished'> = ({ workingSets, settings, footprint }, event) => {
  const { file, call } = event;
  if (!call.file) return;
  const { kind } = call.file;
  const path = realPathOf(call.file.path);
  const before = file?.kind === 'edit' && !isSecretPath(path, settings(), footprint) ? file.edit.original : undefined;
  workingSets.update(keyOf(event), (set) =>
    kind === 'change'
      ? set.noteEdit(path, before)
      : set.noteRead(path, file?.kind === 'read' ? rangeOf(file.read.excerpt) : undefined),
  );
};

/** A turn has gone through, so a `/clear` from here on is no answer to a held prompt. */
export const endHold: HookHandler = ({ briefs }, { agent }) => {
  if (!agent) briefs.endHold();
};

export const briefAfterForgetting: HookHandler<'restarted'> = async (endpoint, event) => {
  const { briefs, workingSets, places, commands, identity } = endpoint;
  const taskBrief = briefs.of(event.agent);
  // One who clears usually wants a fresh start.
  if (event.isCleared && briefs.goesOnAfterClear()) {
    const session = identity.introduce().sessions.findLast((other) => other !== event.session) ?? '';
    workingSets.update(keyOf(event), (set) => (set.files = workingSets.of(keyOf({ session, agent: '' })).files));
  }
  const set = workingSets.of(keyOf(event));
  if (!set.hasEdits) return { context: taskBrief };
  const base = places.baseAt(event.folder);
  const checks = await commands.verdictsWithin(VERDICT_TIMEOUT_MS, base);
  return { context: renderWorkBrief(taskBrief, set, checks, findWorktree(base), base) };
};

export const briefOnResuming: HookHandler = ({ briefs }, { agent }) =>
  agent ? undefined : { context: briefs.takeFirst() };
