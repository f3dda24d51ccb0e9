import * as z from 'zod';
import { steadyNow } from '../../core/base/clock';
import { Refusal } from '../../core/base/errors';
import { countLines } from '../../core/base/lines';
import { firstPart, formatAge, formatNumber } from '../../core/base/text';
import { compareWithHeld } from '../../core/cache/heldLines/wholeRead';
import { CALL_TOKENS, tallyShortReply } from '../../core/usage/savings';
import { estimateTokens } from '../../core/usage/tokens';
import { MOST_CACHED_FILE_BYTES } from '../../core/workspace/disk';
import { contentBudget, defineTool } from '../tool';

const path = z.string().min(1);

const oracleRead = defineTool({
  name: 'oracle_read',
  group: 'project',
  description: 'Read a whole file; later reads in this conversation give only what changed. full=true gives all.',
  details: "It shares its memory with Claude Code's own Read. Files up to 10 MiB.",
  input: z.object({ path, full: z.boolean().default(false) }),
  effect: 'reads',
  long: true,
  async run({ files, origin, reporter, settings, touch }, input) {
    const { access, reader } = await files();
    const place = access.locate(input.path);
    const { text } = reader.current(place, MOST_CACHED_FILE_BYTES);
    if (text === undefined) throw new Refusal('binary', `${place.name} is a binary file.`);

    const { conversation } = origin;
    const budget = contentBudget(settings());
    const held = origin.isSettled(place.path) ? conversation?.wholeFile(place.path) : undefined;
    const answer = compareWithHeld(input.full ? undefined : held, text);
    const short =
      answer.kind === 'unchanged'
        ? `No changes since last read (${formatAge(steadyNow() - answer.since)} ago). full=true resends.`
        : answer.kind === 'diff' && `Changed since last read:\n${answer.diff}full=true resends.`;
    const isHit =
      short !== false && short.length <= budget && (answer.kind === 'unchanged' || short.length < text.length);
    touch(place, 'read');
    reporter.noteRead(place, isHit);

    if (isHit) {
      const diff = answer.kind === 'diff' ? answer.diff : undefined;
      if (diff) origin.whenDelivered([place.path], diff, () => conversation?.holdPatched(place.path, text));
      reporter.count(() => ({ 'files.read': 1, ...tallyShortReply(estimateTokens(text), short) }), place.realPath);
      return { text: short, data: { path: place.name, unchanged: !diff, is_diff: Boolean(diff), content: diff } };
    }

    // Asking for all of a file that it should hold is the sign that the client has dropped history.
    const wentBack = input.full && held !== undefined;
    if (wentBack) conversation?.forgetAll();
    const truncated = text.length > budget;
    const content = firstPart(text, budget);
    origin.whenDelivered([place.path], content, () =>
      truncated ? conversation?.forget(place.path) : conversation?.holdWhole(place.path, text),
    );
    reporter.count(() => ({
      'files.read': 1,
      misses: 1,
      ...(wentBack && { 'tokens.repeats': -estimateTokens(content) - CALL_TOKENS }),
    }));
    const note = truncated
      ? `\n[Cut in line ${countLines(content)} of ${formatNumber(countLines(text))}. Use read with offset for the rest.]`
      : '';
    return { text: content + note || '[empty file]', data: { path: place.name, content, truncated } };
  },
});

const oracleForget = defineTool({
  name: 'oracle_forget',
  group: 'project',
  description: 'Make the next read of a file whole.',
  input: z.object({ path }),
  effect: 'changesCache',
  async run({ files, conversations }, input) {
    const place = (await files()).access.locate(input.path);
    for (const conversation of conversations.all()) conversation.forget(place.path);
    return { text: `Forgot ${place.name}; its next read is whole.`, data: { path: place.name } };
  },
});

export const heldFileTools = [oracleRead, oracleForget];
