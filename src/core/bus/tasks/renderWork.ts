import { count, oneLine } from '../../base/text';
import type { Change, FileChange, NewSubmission } from './work';

const MAX_NAMED = 10;

export const listPaths = (paths: string[]): string =>
  `${paths.slice(0, MAX_NAMED).map(oneLine).join(', ')}${paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : ''}`;

export const describeSize = ({ fileCount, added, removed }: Change): string =>
  `${count(fileCount, 'file')}, +${added} -${removed}`;

export const describeLines = ({ added, removed = 0 }: FileChange): string =>
  added === undefined ? 'binary' : `+${added} -${removed}`;

function describeFile(file: FileChange): string {
  const { path, oldPath, status, isSecret } = file;
  return `${status} ${oldPath ? `${oneLine(oldPath)} -> ` : ''}${oneLine(path)} (${describeLines(file)}${isSecret ? ', text not shown' : ''})`;
}

/** A line for each of the task's own files, and then what else there is. */
export function describeFiles(change: Change, limit = Infinity): string[] {
  const own = change.files.filter(({ isOthers }) => !isOthers).slice(0, limit);
  return [
    ...own.map((file) => `  ${describeFile(file)}`),
    ...(change.fileCount > own.length ? [`  and ${change.fileCount - own.length} more`] : []),
    ...describeRest(change),
  ];
}

/** The files that have changed and are no part of the change. */
export function describeRest({ files, leftOut }: Change): string[] {
  const others = files.flatMap(({ isOthers, path }) => (isOthers ? [path] : []));
  return [
    ...(others.length > 0 ? [`Changed meanwhile, but not seen to be the assignee's work: ${listPaths(others)}`] : []),
    ...describeLeftOut(leftOut),
  ];
}

export const describeLeftOut = (paths: string[] = []): string[] =>
  paths.length > 0 ? [`Left out, since they look like secrets and are not committed: ${listPaths(paths)}`] : [];

/** What a reviewer should know of a submission before reading it. */
export function describeSubmission(submission: NewSubmission, target = 'its target'): string[] {
  const { change, problem, behind, conflicts, isUnchanged, overridden = [], sharedWith = [] } = submission;
  const { ignoredCode = [], formerTarget } = submission;
  const secrets =
    change?.files.flatMap(({ isSecret, isOthers, status, path }) =>
      isSecret && !isOthers && status === 'added' ? [path] : [],
    ) ?? [];
  const distance = behind ? `${count(behind, 'commit')} behind ${target}` : `up to date with ${target}`;
  const merging = conflicts?.length ? `, and conflicts with it in ${listPaths(conflicts)}` : ', and merges cleanly';
  return [
    change ? `Changed: ${describeSize(change)}.` : `There is no diff. ${problem ?? ''}`,
    isUnchanged && 'Nothing has changed since the last submission.',
    secrets.length > 0 &&
      `It has committed what looks like secrets, and a merge would bring them along: ${listPaths(secrets)}`,
    overridden.length > 0 &&
      `In a conflict it kept its own version, and so undoes what ${target} did to: ${listPaths(overridden)}`,
    sharedWith.length > 0 &&
      `Its branch also holds the work of ${sharedWith.join(', ')}, which would be merged with it.`,
    ignoredCode.length > 0 &&
      `git ignores these, so a merge leaves them out, though a check may have used them: ${listPaths(ignoredCode)}`,
    formerTarget !== undefined && `Its target was ${formerTarget}, which is gone. It is now for ${target}.`,
    behind !== undefined && `As submitted, it is ${distance}${conflicts ? merging : ''}.`,
  ].filter((line) => typeof line === 'string');
}
