import { groupBy } from '../../base/groupBy';
import { count, oneLine } from '../../base/text';
import type { Change, CheckChange, FileChange, NewSecret, NewSubmission, Standing, Unmerged } from './work';

const MAX_NAMED = 10;

export const listPaths = (paths: string[]): string =>
  `${paths.slice(0, MAX_NAMED).map(oneLine).join(', ')}${paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : ''}`;

/** None if there is no path. */
export const sentenceOn = (words: string, paths: string[]): string[] =>
  paths.length > 0 ? [`${words} ${listPaths(paths)}.`] : [];

export const describeSize = ({ fileCount, added, removed }: Change): string =>
  `${count(fileCount, 'file')}, +${added} -${removed}`;

const describeLines = ({ added, removed = 0 }: FileChange): string =>
  added === undefined ? 'binary' : `+${added} -${removed}`;

function describeFile(file: FileChange): string {
  const { path, oldPath, status } = file;
  return `${status} ${oldPath ? `${oneLine(oldPath)} -> ` : ''}${oneLine(path)} (${describeFileFacts(file)})`;
}

export const describeFileFacts = (file: FileChange): string =>
  [describeLines(file), file.isSecret && 'text not shown', file.isOthers && "not seen to be the assignee's work"]
    .filter(Boolean)
    .join(', ');

/** A line for each file, and then what else there is. */
export function describeFiles({ files, fileCount, leftOut }: Change, limit = Infinity): string[] {
  const shown = files.slice(0, limit);
  return [
    ...shown.map((file) => `  ${describeFile(file)}`),
    ...(fileCount > shown.length ? [`  and ${fileCount - shown.length} more`] : []),
    ...describeLeftOut(leftOut),
  ];
}

export const describeLeftOut = (paths: string[] = []): string[] =>
  paths.length > 0 ? [`Left out, since they look like secrets and are not committed: ${listPaths(paths)}`] : [];

export const describeSecrets = (secrets: NewSecret[]): string =>
  listPaths(secrets.map(({ path, isRemoved }) => (isRemoved ? `${path} (in an earlier commit)` : path)));

const CHECK_CHANGES: Record<CheckChange['kind'], string> = {
  script: 'scripts',
  configuration: 'configuration',
  ci: 'CI',
  hook: 'git hooks',
  agents: "agents' settings",
  testDeleted: 'tests deleted',
  testSkipped: 'tests skipped',
};

export function describeCheckChanges(changes: CheckChange[] = []): string[] {
  const parts = [...groupBy(changes, ({ kind }) => kind)].map(
    ([kind, group]) => `${CHECK_CHANGES[kind]} (${listPaths(group.map(({ path }) => path))})`,
  );
  return parts.length > 0 ? [`It changes what its checks run: ${parts.join('; ')}.`] : [];
}

const UNMERGED: Record<Unmerged['reason'], string> = {
  ignored: 'git ignores these, so they will not be merged. If the work needs one, add it with git add -f',
  repository:
    'These have a .git of their own, so nothing in them will be merged. Delete that, or add them as submodules',
  link: 'These links lead to a checkout on this machine, so they will not be merged',
  submodule:
    'These submodules are checked out at an older commit, which will not be merged unless it is added with git add',
};

export const describeUnmerged = ({ unmerged = [] }: Pick<NewSubmission, 'unmerged'>): string[] =>
  [...groupBy(unmerged, ({ reason }) => reason)].map(
    ([reason, group]) => `${UNMERGED[reason]}: ${listPaths(group.map(({ path }) => path))}`,
  );

/** What a reviewer should know of a submission before reading it. All of it stays true. */
export function describeSubmission(submission: NewSubmission, target = 'its target'): string[] {
  const { change, problem, isUnchanged, overridden = [], sharedWith = [], secrets = [], formerTarget } = submission;
  return [
    change ? `Changed: ${describeSize(change)}.` : `There is no diff. ${problem ?? ''}`,
    isUnchanged && 'Nothing has changed since the last submission.',
    ...describeCheckChanges(submission.checkChanges),
    secrets.length > 0 &&
      `It has committed what looks like secrets, at which a merge stops: ${describeSecrets(secrets)}`,
    overridden.length > 0 &&
      `In a conflict it kept its own version, and so undoes what ${target} did to: ${listPaths(overridden)}`,
    sharedWith.length > 0 &&
      `Its branch also holds the work of ${sharedWith.join(', ')}, which would be merged with it.`,
    ...describeUnmerged(submission),
    formerTarget !== undefined && `Its target was ${formerTarget}, which is gone. It is now for ${target}.`,
  ].filter((line) => typeof line === 'string');
}

/** Nothing, unless the caller has just looked. */
export function describeStanding({
  submission,
  target = '',
}: {
  submission?: Partial<Standing>;
  target?: string;
}): string[] {
  const { behind, conflicts = [], clashesWith = [] } = submission ?? {};
  if (behind === undefined) return [];
  const distance = behind ? `${count(behind, 'commit')} behind ${target}` : `up to date with ${target}`;
  const clashes = clashesWith.length > 0 ? `, which ${clashesWith.join(' and ')} changed too` : '';
  const merging = conflicts.length > 0 ? `conflicts with it in ${listPaths(conflicts)}${clashes}` : 'merges cleanly';
  return [`As submitted, it is ${distance}, and ${merging}.`];
}
