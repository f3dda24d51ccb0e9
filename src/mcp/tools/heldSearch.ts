import * as z from 'zod';
import { grep, grepInput, renderGrep, type GrepResult } from '../../core/cache/search/grep';
import { compareMatches } from '../../core/cache/search/matchChanges';
import { tallyShortReply } from '../../core/usage/savings';
import { estimateTokens } from '../../core/usage/tokens';
import { fileTool } from './families';
import { fromRipgrepFlags } from './translations';

const MAX_ROWS = 50;

export const oracleGrepTool = fileTool({
  name: 'oracle_grep',
  group: 'project',
  description: 'Regex search; a repeat gives only matches added or removed.',
  details: 'Up to 50 rows. A search with more is always sent afresh.',
  input: grepInput
    .pick({ pattern: true, path: true, include: true, case_sensitive: true, multiline: true, offset: true })
    .extend({ full: z.boolean().default(false) }),
  translate: fromRipgrepFlags,
  effect: 'reads',
  async run(context, { full, ...input }) {
    const { origin, reporter, maxChars } = context;
    const result = await grep(context, {
      ...grepInput.parse(input),
      maxChars,
      max_matches: MAX_ROWS,
      max_files: MAX_ROWS,
    });
    const whole = renderGrep(result);
    const key = `grep ${JSON.stringify([input.pattern, input.path ?? '.', input.include, input.case_sensitive, input.multiline])}`;
    const isComplete = !input.offset && !result.limit_reached && !result.misread && !result.reason;
    const before =
      full || !isComplete || !context.settings.shortenResults
        ? undefined
        : (origin.conversation?.recallAnswer(key) as GrepResult['files'] | undefined);
    const changes = before && compareMatches(before, result.files);
    // A change is always named, since a match that has gone does not show in a list.
    const isShort = changes && (changes.removed.length + changes.added.length > 0 || before.length > 0);
    const text = isShort ? changes.text : whole;
    origin.whenAnswerDelivered(key, text, isComplete ? result.files : undefined, !isShort);
    reporter.count(() => (isShort ? tallyShortReply(estimateTokens(whole), text) : { misses: 1 }));
    const { files, ...counts } = result;
    return {
      text,
      data: isShort ? { ...counts, added: changes.added, removed: changes.removed } : { ...counts, files },
    };
  },
});
