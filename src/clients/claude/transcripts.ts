// Where Claude Code keeps its transcripts.
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import type { Environment } from '../../core/base/environment';

import { readLines } from '../../core/base/readLines';
import { MAX_TRANSCRIPT_LINE_BYTES } from '../../core/usage/historyStore';
import { projectOfFolder } from '../transcriptFiles';
import { claudeConfigFolder } from './settings';
import { parseRow } from './transcriptRows';

export const transcriptsFolder = (env: Environment): string => join(claudeConfigFolder(env), 'projects');

/** Where some early releases kept them, unless they were told where. */
export const formerTranscriptFolders = (env: Environment): string[] =>
  env.CLAUDE_CONFIG_DIR ? [] : [join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'claude', 'projects')];

/** Goes by the folder that its rows name. The name of the folder that it is in is cut if long, and drops all that is not ASCII. */
export function isOfProject(path: string, here: string): boolean {
  try {
    for (const { bytes } of readLines(path, 0, MAX_TRANSCRIPT_LINE_BYTES, () => undefined)) {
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
