import { steadyNow } from '../../base/clock';
import { Refusal } from '../../base/errors';
import { countLines } from '../../base/lines';
import type { Reply } from '../../base/reply';
import { formatAge, formatNumber, truncate } from '../../base/text';
import { CALL_TOKENS, tallyShortReply } from '../../usage/savings';
import { estimateTokens } from '../../usage/tokens';
import { MAX_CACHED_FILE_BYTES } from '../../workspace/disk';
import type { FileContext } from '../context';
import { worthwhileDiff } from '../files/unifiedDiff';
import type { HeldLine } from './heldFile';

type WholeRead = { kind: 'full' } | { kind: 'unchanged'; since: number } | { kind: 'diff'; diff: string };

/** Reads a whole file or, for a conversation that holds some version of it, only what has changed. */
export function readWhole(context: FileContext, input: { path: string; full: boolean }): Reply {
  const { access, reader, origin, reporter, touch, maxChars } = context;
  const target = access.locate(input.path);
  const { text } = reader.current(target, MAX_CACHED_FILE_BYTES);
  if (text === undefined) throw new Refusal('binary', `${target.name} is a binary file.`);

  const { conversation } = origin;
  const held = origin.isSettled(target.path) ? conversation?.wholeFile(target.path) : undefined;
  const answer = compareWithHeld(input.full || !context.settings.shortenResults ? undefined : held, text);
  const short =
    answer.kind === 'unchanged'
      ? `No changes since last read (${formatAge(steadyNow() - answer.since)} ago). full=true resends.`
      : answer.kind === 'diff' && `Changed since last read:\n${answer.diff}full=true resends.`;
  const isHit =
    short !== false && short.length <= maxChars && (answer.kind === 'unchanged' || short.length < text.length);
  touch(target, 'read');
  reporter.noteRead(target, isHit);

  if (isHit) {
    const diff = answer.kind === 'diff' ? answer.diff : undefined;
    if (diff) origin.whenDelivered([target.path], diff, () => conversation?.holdPatched(target.path, text));
    reporter.count(() => ({ 'files.read': 1, ...tallyShortReply(estimateTokens(text), short) }), target.realPath);
    return { text: short, data: { path: target.name, unchanged: !diff, is_diff: Boolean(diff), content: diff } };
  }

  // Asking for all of a file that it should hold is the sign that the client has dropped history.
  const wentBack = input.full && held !== undefined;
  if (wentBack) conversation?.forgetAll();
  const truncated = text.length > maxChars;
  const content = truncate(text, maxChars);
  origin.whenDelivered([target.path], content, () =>
    truncated ? conversation?.forget(target.path) : conversation?.holdWhole(target.path, text),
  );
  reporter.count(() => ({
    'files.read': 1,
    misses: 1,
    ...(wentBack && { 'tokens.repeats': -estimateTokens(content) - CALL_TOKENS }),
  }));
  const note = truncated
    ? `\n[Cut in line ${countLines(content)} of ${formatNumber(countLines(text))}. Use read with offset for the rest.]`
    : '';
  return { text: content + note || '[empty file]', data: { path: target.name, content, truncated } };
}

/** How to send `text` to a conversation that holds `held`, the whole of some version of the file. */
function compareWithHeld(held: HeldLine[] | undefined, text: string): WholeRead {
  if (!held) return { kind: 'full' };
  const before = held.map((line) => line.text).join('\n');
  if (before === text)
    return { kind: 'unchanged', since: held.reduce((latest, { at }) => Math.max(latest, at), -Infinity) };
  const diff = worthwhileDiff(before, text);
  return diff ? { kind: 'diff', diff } : { kind: 'full' };
}
