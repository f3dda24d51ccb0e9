import * as z from 'zod';
import { steadyNow } from '../../core/base/clock';
import { Refusal } from '../../core/base/errors';
import { countLines } from '../../core/base/lines';
import { formatAge, formatNumber, truncate } from '../../core/base/text';
import { compareWithHeld } from '../../core/cache/heldLines/wholeRead';
import { CALL_TOKENS, tallyShortReply } from '../../core/usage/savings';
import { estimateTokens } from '../../core/usage/tokens';
import { MAX_CACHED_FILE_BYTES } from '../../core/workspace/disk';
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
    const target = access.locate(input.path);
    const { text } = reader.current(target, MAX_CACHED_FILE_BYTES);
    if (text === undefined) throw new Refusal('binary', `${target.name} is a binary file.`);

    const { conversation } = origin;
    const budget = contentBudget(settings());
    const held = origin.isSettled(target.path) ? conversation?.wholeFile(target.path) : undefined;
    const answer = compareWithHeld(input.full ? undefined : held, text);
    const short =
      answer.kind === 'unchanged'
        ? `No changes since last read (${formatAge(steadyNow() - answer.since)} ago). full=true resends.`
        : answer.kind === 'diff' && `Changed since last read:\n${answer.diff}full=true resends.`;
    const isHit =
      short !== false && short.length <= budget && (answer.kind === 'unchanged' || short.length < text.length);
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
    const truncated = text.length > budget;
    const content = truncate(text, budget);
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
  },
});

const oracleForget = defineTool({
  name: 'oracle_forget',
  group: 'project',
  description: 'Make the next read of a file whole.',
  input: z.object({ path }),
  effect: 'changesCache',
  async run({ files, conversations }, input) {
    const target = (await files()).access.locate(input.path);
    for (const conversation of conversations.all()) conversation.forget(target.path);
    return { text: `Forgot ${target.name}; its next read is whole.`, data: { path: target.name } };
  },
});

export const heldFileTools = [oracleRead, oracleForget];
