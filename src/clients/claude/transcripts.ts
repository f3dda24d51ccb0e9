// Where Claude Code keeps its transcripts.
import { existsSync, readdirSync, statSync } from 'node:fs';
import { basename, isAbsolute, join, resolve, sep } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { describeError, errorCode, Refusal } from '../../core/base/errors';
import { realPathOf } from '../../core/base/paths';
import { readLines } from '../../core/base/readLines';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../core/usage/historyStore';
import { checkoutBeside, findPlace } from '../../core/workspace/worktree';
import { claudeConfigFolder } from './settings';
import { parseRow } from './transcriptRows';

export const transcriptsFolder = (env: Environment): string => join(claudeConfigFolder(env), 'projects');

/** Those at or below `path`, in order. A folder that cannot be listed is named in `problems`. */
export function transcriptsIn(path: string, problems: string[]): string[] {
  try {
    if (!statSync(path).isDirectory()) return statSync(path).isFile() ? [path] : [];
    return readdirSync(path, { withFileTypes: true })
      .filter(
        (entry) =>
          entry.isDirectory() ||
          entry.name.endsWith('.jsonl') ||
          (entry.isSymbolicLink() && basename(path) === 'projects'),
      )
      .map(({ name }) => join(path, name))
      .sort()
      .flatMap((inner) => transcriptsIn(inner, problems));
  } catch (error) {
    problems.push(
      errorCode(error) === 'ENOENT' ? `${path} does not exist.` : `${path} could not be read: ${describeError(error)}`,
    );
    return [];
  }
}

/** The transcripts that the user has named. */
export function givenTranscripts(given: string[], problems: string[]): string[] {
  const missing = given.find((path) => !existsSync(path));
  if (missing) throw new Refusal('not_found', `${missing} does not exist.`);
  return [...new Set(given.flatMap((path) => transcriptsIn(realPathOf(resolve(path)), problems)))];
}

/** The repository of a session's folder, even that of a worktree that is gone. */
export function projectOfFolder(folder: string): string {
  const checkout = folder.replace(/[\\/]\.claude[\\/]worktrees[\\/].*/, '');

  try {
    return isAbsolute(checkout)
      ? findPlace(existsSync(checkout) ? checkout : checkoutBeside(checkout)).project
      : checkout;
  } catch {
    return checkout;
  }
}

/** Goes by the folder that its rows name. The name of the folder that it is in is cut if long, and drops all that is not ASCII. */
export function isOfProject(path: string, here: string): boolean {
  try {
    for (const { bytes } of readLines(path, 0, MAX_TRANSCRIPT_LINE_BYTES)) {
      const folder = parseRow(bytes)?.folder;
      if (folder) return projectOfFolder(folder) === projectOfFolder(here);
    }
  } catch {
    // Its folder's name is then all that there is to go by.
  }
  return path.split(sep).some((name) => isFolderFor(name, here));
}

const MAX_FOLDER_NAME_CHARS = 200;

/** Whether `name` is the folder for the transcripts of sessions in `folder`. A long one is cut, and then ends in a hash. */
export function isFolderFor(name: string, folder: string): boolean {
  const whole = folder.replace(/[^a-zA-Z0-9]/g, '-');
  return whole.length > MAX_FOLDER_NAME_CHARS ? name.startsWith(whole.slice(0, MAX_FOLDER_NAME_CHARS)) : name === whole;
}
