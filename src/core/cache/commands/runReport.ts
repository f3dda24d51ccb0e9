import { formatAge } from '../../base/text';
import type { Tally } from '../../usage/tally';
import { estimateTokens, estimateTokensOfBytes } from '../../usage/tokens';
import { joinCommand } from '../../workspace/commandLine';
import type { RunOutcome } from './runner';

const TIMED_OUT = 'timed out (give a longer timeout, or set "commandTimeouts")';

export function describeEnd({ exitCode, durationMs, at, source, stoppedBy, note }: RunOutcome): string {
  const took = `${(durationMs / 1000).toFixed(1)} s`;
  if (source === 'reused')
    return `Cached result (${formatAge(Date.now() - at)} ago): exit ${exitCode}, not run again, since the project's files, its packages, the programs on PATH and the environment are the same`;
  const stopped = stoppedBy ? `${stoppedBy === 'timeout' ? TIMED_OUT : 'cancelled'}, ` : '';
  return `${stopped}exit ${exitCode} in ${took}${source === 'shared' ? ", shared with another agent's run" : ''}${note ? `; ${note}` : ''}`;
}

export const renderRun = (outcome: RunOutcome): string =>
  `$ ${joinCommand(outcome.words)}\n${describeEnd(outcome)}\n${outcome.output}`.trimEnd();

/** Past this the client's own shell sends only a preview, so cutting more than that saves nothing. */
const CLIENT_LIMIT_CHARS = 30_000;
const CLIENT_PREVIEW_CHARS = 2000;

export function tallyRun(outcome: RunOutcome): Tally {
  const { outputChars, output, source, durationMs } = outcome;
  const plainChars = outputChars > CLIENT_LIMIT_CHARS ? CLIENT_PREVIEW_CHARS : outputChars;
  const plainTokens = output
    ? Math.round((estimateTokens(output) * plainChars) / output.length)
    : estimateTokensOfBytes(plainChars);
  const saved = { 'tokens.commands': plainTokens - estimateTokens(renderRun(outcome)) };
  return source === 'ran'
    ? { ...saved, misses: 1 }
    : { ...saved, hits: 1, savedMs: source === 'reused' ? durationMs : 0 };
}
