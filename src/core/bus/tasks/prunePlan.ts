// Which tasks a prune deletes, and why each of the other old ones stays.

import { existsSync } from 'node:fs';
import type { Sql } from '../../storage/sql';
import { hasChecks, isFinished, type Task, type Workflow } from './task';
import { workOf, type Work } from './work';

export interface PruneScope {
  before: number;
  /** With none, every project's. A task with no project belongs to all. */
  project?: string;
  /** Whether work that is not merged is no reason to keep a task. */
  force: boolean;
}

/** As much of a task as a plan needs. */
export function pruneFactsOf(sql: Sql, task: Task, { before, project }: PruneScope) {
  const { id, dependsOn, parentId, workflowId, createdAt } = task;
  const work = workOf(sql, task);
  const isInScope = !project || !task.project || task.project === project;
  const isOld = isInScope && Date.parse(task.updatedAt) < before;
  return {
    id,
    dependsOn,
    parentId,
    workflowId,
    createdAt,
    isCandidate: isOld && (isFinished(task) || task.awaitsMerge === true),
    awaitsMerge: task.awaitsMerge,
    looseWork: isOld ? looseWorkOf(task, work) : undefined,
    /** Where it is merged, or is to be. */
    target: work.branch && JSON.stringify([task.project, work.branch.target]),
    isToBeMerged: work.branch !== undefined && !isFinished(task),
    checkedMergeAt: hasChecks(task) ? task.merge?.ts : undefined,
  };
}

export type PruneFacts = ReturnType<typeof pruneFactsOf>;

/** The snapshot may be the only copy of the work, and the task the only record of the worktree. */
function looseWorkOf({ status, merge }: Task, { made, branch, submission, cancelled }: Work): string | undefined {
  if (made && branch && existsSync(branch.worktree)) return `its worktree is still there: ${branch.worktree}`;
  if (cancelled?.change.fileCount) return 'the work that it held when cancelled was never merged';
  const isUnmerged = !merge && (branch !== undefined || status === 'cancelled');
  return isUnmerged && submission?.change?.fileCount ? 'the work that it submitted was never merged' : undefined;
}

export interface PrunePlan {
  /** Tasks that refer to each other are one group, and are deleted together. */
  groups: { ids: string[]; workflowIds: string[] }[];
  kept: { id: string; reason: string }[];
}

export function planPrune(facts: Map<string, PruneFacts>, workflows: Workflow[], force: boolean): PrunePlan {
  const tasks = [...facts.values()];
  const links = linksOf(tasks, workflows);
  const toBeMerged = tasks.filter(({ isToBeMerged }) => isToBeMerged);
  const reasons = new Map<string, string>();
  for (const task of tasks.filter(({ isCandidate }) => isCandidate)) {
    const reason = ownReason(task, toBeMerged, force);
    if (reason) reasons.set(task.id, reason);
  }

  // A set's iterator also visits what is added on the way.
  const staying = new Set(tasks.filter(({ id, isCandidate }) => !isCandidate || reasons.has(id)).map(({ id }) => id));
  for (const id of staying) {
    for (const { other, reason } of links.get(id) ?? []) {
      if (!reason || staying.has(other)) continue;
      staying.add(other);
      if (facts.has(other)) reasons.set(other, reason);
    }
  }

  const groups: PrunePlan['groups'] = [];
  const leaving = new Set([...facts.keys()].filter((id) => !staying.has(id)));
  for (const first of leaving) {
    const group = new Set([first]);
    for (const id of group) {
      leaving.delete(id);
      for (const { other } of links.get(id) ?? []) if (!staying.has(other)) group.add(other);
    }
    const workflowIds = [...group].filter((id) => id.startsWith(WORKFLOW)).map((id) => id.slice(WORKFLOW.length));
    groups.push({ ids: [...group].filter((id) => facts.has(id)), workflowIds });
  }
  return { groups, kept: [...reasons].map(([id, reason]) => ({ id, reason })) };
}

function ownReason(task: PruneFacts, toBeMerged: PruneFacts[], force: boolean): string | undefined {
  const { awaitsMerge, looseWork, target, checkedMergeAt = '' } = task;
  if (awaitsMerge) return 'it is approved, and not merged yet';
  if (looseWork && !force) return looseWork;
  const later = toBeMerged.find((other) => other.target === target && other.createdAt < checkedMergeAt);
  return later && `its checks will be run when ${later.id} is merged`;
}

/** Marks a workflow's id among those of tasks. */
const WORKFLOW = 'workflow ';

/** What each task or workflow is tied to. With a `reason`, the other must stay as long as it does. */
function linksOf(tasks: PruneFacts[], workflows: Workflow[]) {
  const links = new Map<string, { other: string; reason?: string }[]>();
  const add = (id: string, other: string, reason?: string) => {
    const own = links.get(id) ?? [];
    own.push({ other, reason });
    links.set(id, own);
  };
  const joinWorkflow = (id: string, workflowId: string) => {
    add(id, WORKFLOW + workflowId, 'it has a task that stays');
    add(WORKFLOW + workflowId, id, `another task of the workflow ${workflowId} stays`);
  };
  for (const { id, dependsOn, parentId, workflowId } of tasks) {
    for (const other of dependsOn) {
      add(id, other, `${id} depends on it`);
      add(other, id);
    }
    if (parentId) {
      add(id, parentId, `its subtask ${id} stays`);
      add(parentId, id, `it is part of ${parentId}, which stays`);
    }
    if (workflowId) joinWorkflow(id, workflowId);
  }
  for (const { id, primaryTaskId, taskIds } of workflows)
    for (const task of primaryTaskId ? [primaryTaskId, ...taskIds] : taskIds) joinWorkflow(task, id);
  return links;
}
