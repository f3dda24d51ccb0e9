import { count, oneLine } from '../../base/text';
import type { Change, FileChange, NewSubmission } from './work';

const MAX_NAMED = 10;

export const listPaths = (paths: string[]): string =>
  `${paths.slice(0, MAX_NAMED).map(oneLine).join(', ')}${paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : ''}`;

export const describeSize = ({ fileCount, added, removed }: Change): string =>
  `${count(fileCount, 'file')}, +${added} -${removed}`;

export function describeFile({ path, oldPath, status, added, removed, isSecret }: FileChange): string {
  const lines = added === undefined ? 'binary' : `+${added} -${removed ?? 0}`;
  return `${status} ${oldPath ? `${oneLine(oldPath)} -> ` : ''}${oneLine(path)} (${lines}${isSecret ? ', text not shown' : ''})`;
}

/** A line for each file: first the task's own, and then the others'. */
export function describeFiles(change: Change, limit = Infinity): string[] {
  const { files, fileCount, leftOut } = change;
  const own = files.filter(({ isOthers }) => !isOthers).slice(0, limit);
  const others = files.flatMap(({ isOthers, path }) => (isOthers ? [path] : []));
  return [
    ...own.map((file) => `  ${describeFile(file)}`),
    ...(fileCount > own.length ? [`  and ${fileCount - own.length} more`] : []),
    ...(others.length > 0 ? [`Changed meanwhile, but not seen to be the assignee's work: ${listPaths(others)}`] : []),
    ...describeLeftOut(leftOut),
  ];
}

export const describeLeftOut = (paths: string[] = []): string[] =>
  paths.length > 0 ? [`Left out, since they look like secrets and are not committed: ${listPaths(paths)}`] : [];

/** What a reviewer should know of a submission before reading it. */
export function describeSubmission(submission: NewSubmission, target = 'its target'): string[] {
  const { change, problem, behind, conflicts, isUnchanged } = submission;
  const distance = behind ? `${count(behind, 'commit')} behind ${target}` : `up to date with ${target}`;
  const merging = conflicts?.length ? `, and conflicts with it in ${listPaths(conflicts)}` : ', and merges cleanly';
  return [
    change ? `Changed: ${describeSize(change)}.` : `There is no diff. ${problem ?? ''}`,
    isUnchanged && 'Nothing has changed since the last submission.',
    behind !== undefined && `As submitted, it is ${distance}${conflicts ? merging : ''}.`,
  ].filter((line) => typeof line === 'string');
}
