import * as z from 'zod';
import { Refusal } from '../../base/errors';
import { joinCommand, splitCommand } from '../../workspace/commandLine';
import { relativePath } from '../recordVersions';
import { itemText } from './fields';
import type { ItemDraft } from './task';

const IN_SUBFOLDER = /^\s*cd\s+("[^"]*"|'[^']*'|[^\s"'&]+)\s*&&(.*)$/s;

/** A check's command may begin with `cd FOLDER &&`, which is the one operator that it can have. Throws for any other. */
export function parseCheck(command: string): { words: string[]; subfolder: string } {
  const [, given, rest = command] = IN_SUBFOLDER.exec(command) ?? [];
  const subfolder = given ? splitCommand(given).join('') : '.';
  if (!relativePath.safeParse(subfolder).success)
    throw new Refusal('invalid_command', `A check's folder must lie below the task's own, and ${subfolder} does not.`);
  return { words: splitCommand(rest), subfolder };
}

export const inSubfolder = (command: string, folder: string | undefined): string =>
  folder ? `${joinCommand(['cd', folder])} && ${command}` : command;

export const checklistItem = z.union(
  [
    itemText.transform((text) => ({ text, command: undefined })),
    z
      .object({ text: itemText, command: z.string().max(1000).optional(), folder: z.string().max(200).optional() })
      .transform(({ text, command, folder }) => ({ text, command: command && inSubfolder(command, folder) })),
  ],
  'must be text or {text, command}',
);

export function assertChecksParse(checklist: ItemDraft[] = []): void {
  for (const { command } of checklist) if (command !== undefined) parseCheck(command);
}
