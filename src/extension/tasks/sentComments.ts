// The comments that a task's submissions have had so far, from the person and from other reviewers.
import { reviewerOf, roundsUpTo } from '../../core/bus/tasks/reviews';
import type { ReviewComment } from '../../core/bus/tasks/task';
import { countSubmissions, type TaskSite } from '../../core/bus/tasks/taskView';
import { HUMAN } from '../../core/bus/names';
import type { Editor } from '../editor';
import type { OwnComment } from './commentPlaces';
import { memoryOf } from './reviewMemory';

/** With no `tree`, it is not known which files its line is of. */
export interface SentComment extends OwnComment {
  author: string;
  /** The number of the submission. */
  round: number;
  /** What a second agent has found since. */
  verdict?: 'mended' | 'not mended';
}

export function sentComments(editor: Editor, { task, work }: TaskSite): SentComment[] {
  const latest = countSubmissions(task);
  const roundAt = (time: string) => countSubmissions({ ...task, history: task.history.filter(({ ts }) => ts <= time) });
  const closed = task.history.filter(({ step }) => step === 'approved' || step === 'rejected');
  const lastClosed = closed.map(({ ts }) => roundAt(ts)).findLast((round) => round < latest);
  const treeOf = (round: number) =>
    round === latest ? task.submission?.change?.tree : round === lastClosed ? work.reviewed?.tree : undefined;

  const own = memoryOf(editor, task).sent;
  const noted = task.notes
    .filter(({ agent }) => agent !== reviewerOf(task.id))
    .flatMap(({ agent, ts, comments = [] }) =>
      comments
        .filter(({ path, text }) => !own.some((each) => each.path === path && each.sentText === text))
        .map((comment) => ({ ...comment, author: agent, round: roundAt(ts), tree: treeOf(roundAt(ts)) })),
    );

  const reviews = roundsUpTo(work.reviews, latest);
  const verdictOn = (comment: ReviewComment, round: number): SentComment['verdict'] => {
    const judged = reviews.filter(({ submission }) => submission > round).flatMap(({ earlier }) => earlier);
    const last = judged.findLast(({ path, text }) => path === comment.path && text === comment.text);
    return last && (last.isMended ? 'mended' : 'not mended');
  };
  const reviewers = reviews.flatMap(({ submission: round, tree, comments }) =>
    comments.map((each) => ({ ...each, author: reviewerOf(task.id), round, tree, verdict: verdictOn(each, round) })),
  );
  return [...own.map((each) => ({ ...each, author: HUMAN })), ...noted, ...reviewers];
}
