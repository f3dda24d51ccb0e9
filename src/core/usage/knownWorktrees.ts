// The repository of each worktree that we have run in. Once a worktree is removed, nothing else tells whose sessions it held.
import { dirname } from 'node:path';
import * as z from 'zod';
import { describeError, ignoreMissing } from '../base/errors';
import { makePrivateFolder } from '../base/replaceFile';
import { Journal, readJournal } from '../storage/journal';

const entrySchema = z.object({ worktree: z.string(), project: z.string() });

export function readKnownWorktrees(path: string) {
  const projects = new Map<string, string>();
  const read = ignoreMissing(() =>
    readJournal(path, (entry) => {
      const { data } = entrySchema.safeParse(entry);
      if (data) projects.set(data.worktree, data.project);
    }),
  );
  return { projects, validBytes: read?.validBytes };
}

/** For the hub, which alone writes the file. What it gives never throws. */
export function worktreeRecorder(path: string, log: (message: string) => void) {
  let known = new Map<string, string>();
  return ({ worktree, project }: z.output<typeof entrySchema>): void => {
    if (worktree === project || known.get(worktree) === project) return;
    try {
      const { projects, validBytes } = readKnownWorktrees(path);
      known = projects;
      if (known.get(worktree) === project) return;
      makePrivateFolder(dirname(path));
      const journal = new Journal(path, validBytes);
      try {
        journal.append({ worktree, project });
      } finally {
        journal.close();
      }
      known.set(worktree, project);
    } catch (error) {
      log(`${path} was not added to. ${describeError(error)}`);
    }
  };
}
