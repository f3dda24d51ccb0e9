import { findStacks } from '../core/cache/project/stack';
import { gitStatus } from '../core/workspace/git';
import { findProjectRoot } from '../core/workspace/worktree';
import type { ToolCall } from './tool';

/** The project in which a tool was called. */
export async function projectOf({ files, reporter, env }: ToolCall) {
  const { base } = (await files()).access;
  const worktree = reporter.cacheRootOf({ root: base });
  const root = findProjectRoot(base);
  return { root, worktree, stacks: () => findStacks(root, worktree), status: () => gitStatus(worktree, env) };
}
