import { worthwhileDiff } from '../files/unifiedDiff';
import type { HeldLine } from './heldFile';

export type WholeRead = { kind: 'full' } | { kind: 'unchanged'; since: number } | { kind: 'diff'; diff: string };

/** How to send `text` to a conversation that holds `held`, the whole of some version of the file. */
export function compareWithHeld(held: HeldLine[] | undefined, text: string): WholeRead {
  if (!held) return { kind: 'full' };
  const before = held.map((line) => line.text).join('\n');
  if (before === text)
    return { kind: 'unchanged', since: held.reduce((latest, { at }) => Math.max(latest, at), -Infinity) };
  const diff = worthwhileDiff(before, text);
  return diff ? { kind: 'diff', diff } : { kind: 'full' };
}
