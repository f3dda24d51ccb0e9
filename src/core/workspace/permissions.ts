import type { Refusal } from '../base/errors';
import { joinCommand } from './commandLine';

export type AccessKind = 'read' | 'change';

/** One of the user's rules in their client's settings. Our tools must not be a way round it. */
export interface PermissionRule {
  forbids: AccessKind | 'run';
  /** Takes an absolute path, or for `run` a command line. */
  covers: (subject: string) => boolean;
  refusal: (subject: string) => Refusal;
}

/** A change shows some of the file, so the rules for reading bind it too. */
export const findPathRule = (rules: PermissionRule[], paths: string[], kind: AccessKind): PermissionRule | undefined =>
  rules.find(({ forbids, covers }) => (forbids === 'read' || forbids === kind) && paths.some(covers));

export function assertCommandAllowed(rules: PermissionRule[], words: string[]): void {
  const command = joinCommand(words);
  const rule = rules.find(({ forbids, covers }) => forbids === 'run' && covers(command));
  if (rule) throw rule.refusal(`"${command}"`);
}
