import * as vscode from 'vscode';
import { POSTMASTER } from '../../core/bus/names';
import { ageOf } from '../../core/bus/render';
import { caveatsOf, mergeStateOf, describeFreshness } from '../../core/bus/tasks/render';
import { describeEvidence, describeReview } from '../../core/bus/tasks/renderReviews';
import {
  describeFileFacts,
  describeLeftOut,
  describeSize,
  describeSubmission,
  listPaths,
} from '../../core/bus/tasks/renderWork';
import { describeVotes, isOpen, shortCommit, type ChecklistItem, type Task } from '../../core/bus/tasks/task';
import type { TaskView } from '../../core/bus/tasks/taskView';
import { formatUsd } from '../../core/usage/prices';
import type { Item, Step, TaskModel } from '../../webview/pages/task/contract';
import { adviceOf } from '../buttons';
import type { Editor } from '../editor';
import { displayName } from '../text';
import { mergeBoxOf } from './mergeBox';
import { pendingComments } from './pendingComments';
import { hasReadOnlyEarlier } from './reviewMemory';
import { itemStateOf, sendingBackOf, stateOf, STATES } from './states';
import { keyOfTask } from './taskKeys';
import { terminalOf } from './terminals';

interface Surroundings {
  related: TaskView[];
  next?: TaskView;
  warnings: string[];
}

export function taskModel(editor: Editor, task: TaskView, { related, next, warnings }: Surroundings): TaskModel {
  const { id, title, status, createdBy, assignee, branch, target, merge, budgetUsd, spentUsd = 0, waitingFor } = task;
  const mergeBox = mergeBoxOf(task);
  const money = budgetUsd ? `${formatUsd(spentUsd)} of ${formatUsd(budgetUsd)}` : spentUsd > 0 && formatUsd(spentUsd);
  const facts = [
    `From ${displayName(createdBy)} to ${displayName(assignee ?? 'anyone')}`,
    merge ? `${shortCommit(merge.commit)} in ${target ?? ''}` : branch && (target ? `${branch} → ${target}` : branch),
    waitingFor.length > 0 && `waits for ${waitingFor.join(', ')}`,
    money,
  ];
  const relationOf = (other: Task) =>
    other.id === task.parentId ? 'Part of' : task.dependsOn.includes(other.id) ? 'Depends on' : 'Subtask';
  return {
    kind: 'task',
    id,
    title,
    key: keyOfTask(task),
    description: task.description,
    folder: (merge ? undefined : task.worktree) ?? task.roomFolder ?? task.project,
    state: badgeOf(task),
    facts: facts.filter(Boolean).join(' · '),
    caveats: [...caveatsOf(task), ...(merge?.isByHand ? [mergeStateOf(task) ?? ''] : [])],
    warnings: warnings.map((warning) => adviceOf(warning)),
    steps: stepsOf(task),
    items: task.checklist.map((item) => itemOf(task, item)),
    submission: task.submission?.number,
    mergeBox,
    change: changeOf(task, mergeBox !== undefined),
    next: next && { id: next.id, title: next.title },
    related: related.map((other) => ({
      id: other.id,
      title: other.title,
      relation: relationOf(other),
      state: STATES[stateOf(other)].words,
    })),
    proposals: task.proposals.map((proposal) => ({
      id: proposal.id,
      action: proposal.proposedAction,
      facts: `From ${displayName(proposal.proposerAgentId)} · ${proposal.status} · ${describeVotes(proposal)}`,
      isPending: proposal.status === 'pending',
      votes: proposal.votes.map(({ agentId, decision, justification }) => ({
        who: displayName(agentId),
        decision,
        reason: justification,
      })),
    })),
    notes: task.notes.map(({ agent, ts, text, comments = [] }) => {
      const isOutput = agent === POSTMASTER;
      return { who: isOutput ? 'Agent Oracle' : displayName(agent), ts, text, isOutput, comments };
    }),
    history: task.history.map(({ ts, agent, step }) => ({ ts, text: `${displayName(agent)} ${step}` })),
    pendingComments: pendingComments(editor, keyOfTask(task)),
    review: status === 'review' ? { hasReadOnlyEarlier: hasReadOnlyEarlier(editor, task) } : undefined,
  };
}

function badgeOf(task: TaskView): TaskModel['state'] {
  if (task.merge) return { name: 'merged', words: 'Merged' };
  if (task.status === 'in_progress' && sendingBackOf(task)) return { name: 'sentBack', words: 'Sent Back' };
  return { name: stateOf(task), words: STATES[stateOf(task)].words };
}

function stepsOf(task: TaskView): TaskModel['steps'] {
  const { status, submission, worktree, awaitsMerge, roomFolder, waitingFor, history } = task;
  const isRunning = terminalOf(task.assignee) !== undefined;
  const isInReview = status === 'review';
  const isClosed = !isOpen(task) && !isInReview;
  const hasDiff = isOpen(task) ? status !== 'pending' : (submission?.change ?? worktree) !== undefined;
  const hasEarlierReview = history.some(({ step }) => step === 'rejected' || step === 'approved');
  const steps: [Step, string, boolean | undefined][] = [
    ['mergeTask', 'Merge', awaitsMerge],
    ['startTask', worktree ? 'Resume' : 'Start', isOpen(task) && !roomFolder && !isRunning && waitingFor.length === 0],
    ['openChangedFiles', isInReview ? 'Review Changes' : 'Show Changes', hasDiff],
    ['reviewNewChanges', 'Only What Is New', hasDiff && isInReview && hasEarlierReview],
    ['showTerminal', 'Terminal', isRunning],
    ['editTask', 'Edit', true],
    ['reassignTask', 'Reassign…', !isClosed],
    ['reopenTask', 'Reopen', isClosed],
    ['cancelTask', 'Cancel Task…', !isClosed],
  ];
  const isMain = (step: Step) =>
    step === 'mergeTask' || step === 'startTask' || (step === 'openChangedFiles' && isInReview);
  return steps.flatMap(([step, label, isOffered]) => (isOffered ? [{ step, label, isMain: isMain(step) }] : []));
}

function itemOf(task: TaskView, item: ChecklistItem): Item {
  const { text, command, verification, done } = item;
  const canRun = command !== undefined && isOpen(task) && task.assignee !== undefined && !task.roomFolder;
  const state = itemStateOf(item);
  if (!verification)
    return { text, command, state, canRun, facts: command ? 'Not run yet' : done ? 'Stated by its assignee' : 'To do' };
  const { exitCode, ts, output } = verification;
  const when = Date.now() - Date.parse(ts) < 60_000 ? 'just now' : ageOf(ts);
  const facts = `${done ? 'Passed' : `Failed with exit ${exitCode}`} ${when}, ${describeFreshness(verification)}`;
  return { text, command, state, canRun, facts, output: output.trim() || undefined };
}

function changeOf(task: TaskView, hasMergeBox: boolean): TaskModel['change'] {
  const { submission, target, roomFolder, assignee, commit, changedFiles = [] } = task;
  if (!submission) {
    const where =
      roomFolder &&
      `The diff is on the machine of ${assignee ?? 'its assignee'}${commit ? `, at ${shortCommit(commit)}` : ''}.`;
    const findings = [
      where,
      changedFiles.length > 0 && listPaths(changedFiles.map((path) => vscode.workspace.asRelativePath(path))),
    ];
    return changedFiles.length > 0 || commit
      ? { summary: '', findings: findings.filter((line) => typeof line === 'string'), files: [] }
      : undefined;
  }
  const { change } = submission;
  const findings = [
    ...describeSubmission(submission, target),
    ...(hasMergeBox ? [] : [...describeEvidence(task.evidence), ...describeReview(task.review)]),
  ];
  if (!change) return { summary: '', findings, files: [] };
  const files = change.files.map((file) => ({ ...file, lines: describeFileFacts(file) }));
  const summary = `${describeSize(change)}${isOpen(task) ? ', as last submitted' : ''}`;
  return { summary, findings: [...findings.slice(1), ...describeLeftOut(change.leftOut)], files };
}
