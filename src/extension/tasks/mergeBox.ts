// Whether a task can be merged, with each fact that has a say in it.
import { count } from '../../core/base/text';
import { describeEvidence, describeReview } from '../../core/bus/tasks/renderReviews';
import { describeStanding } from '../../core/bus/tasks/renderWork';
import type { TaskView } from '../../core/bus/tasks/taskView';
import type { Fact, MergeBox } from '../../webview/pages/task/contract';
import { displayName } from '../text';
import { itemStateOf, sendingBackOf } from './states';

export function mergeBoxOf(task: TaskView): MergeBox | undefined {
  const back = sendingBackOf(task);
  if (back) {
    const text = `${back.step.charAt(0).toUpperCase()}${back.step.slice(1)}.`;
    const headline = `It went back to ${displayName(task.assignee ?? 'its worker')}`;
    return { headline, facts: [{ tone: 'bad', text, output: back.text }] };
  }
  if (!task.submission || (task.status !== 'review' && !task.awaitsMerge)) return undefined;
  const { waitingFor, pullRequest } = task;
  const facts: (Fact | false | undefined)[] = [
    checksFact(task),
    ...describeStanding(task).map((text): Fact => ({ tone: hasConflicts(task) ? 'bad' : 'good', text })),
    waitingFor.length > 0 && { tone: 'open', text: `It waits for ${waitingFor.join(', ')}.` },
    ...evidenceFacts(task),
    reviewFact(task),
    pullRequest && {
      tone: pullRequest.isClosed ? 'doubtful' : 'open',
      text: `Its pull request ${pullRequest.isClosed ? 'was closed' : 'is open'}: ${pullRequest.url}`,
    },
  ];
  return { headline: headlineOf(task), facts: facts.filter((fact) => typeof fact === 'object') };
}

const hasConflicts = ({ submission }: TaskView) => (submission?.conflicts?.length ?? 0) > 0;

function headlineOf(task: TaskView): string {
  const { target, submission, awaitsMerge, pullRequest, waitingFor, hasChecks } = task;
  if (!target || !submission?.change) return 'It waits for a review, and has no branch to merge';
  if (hasConflicts(task)) return `It conflicts with ${target}`;
  if (!awaitsMerge) return 'It must be approved before it is merged';
  if (pullRequest?.isClosed === false) return 'It is approved, and lands by its pull request';
  if (waitingFor.length > 0 || submission.behind === undefined) return 'It is approved';
  return `It can be merged into ${target}${hasChecks ? ', if its checks pass there' : ''}`;
}

function checksFact({ checklist }: TaskView): Fact {
  const states = checklist.filter(({ command }) => command !== undefined).map(itemStateOf);
  const checks = `Its ${states.length === 1 ? 'check' : count(states.length, 'check')}`;
  if (states.length === 0) return { tone: 'doubtful', text: 'It has no check, so nothing has verified it.' };
  if (states.every((state) => state === 'verified')) return { tone: 'good', text: `${checks} passed.` };
  if (states.includes('outdated'))
    return { tone: 'doubtful', text: `${checks} passed on other files than it has now.` };
  return { tone: 'bad', text: 'Not every check has passed.' };
}

function evidenceFacts({ evidence }: TaskView): Fact[] {
  if (!evidence) return [];
  const [ofNew = '', ofOld = ''] = describeEvidence(evidence);
  const toneOf = (isSo: boolean | null) => (isSo === null ? 'open' : isSo ? 'good' : 'doubtful');
  return [
    { tone: toneOf(evidence.newTestsFailWithoutChange), text: ofNew },
    { tone: toneOf(evidence.oldTestsPassWithChange), text: ofOld, output: evidence.failure },
  ];
}

function reviewFact({ review }: TaskView): Fact | undefined {
  const [text = '', ...quotes] = describeReview(review);
  return (
    review && { tone: ({ approve: 'good', changes: 'bad', failed: 'open' } as const)[review.verdict], text, quotes }
  );
}
