import { formatAge } from '../../core/base/text';
import { freshTokensAfter } from '../../core/usage/advice/reprice';
import { COMMITTED_CONTEXT_TOKENS, describeClearing, isCommit } from '../../core/usage/commits';
import { describeRewrite, isCold, readContext, readOpeningTokens } from '../../core/usage/contextGauge';
import { loadPriceTable, Prices } from '../../core/usage/prices';
import { inBackground } from '../log';
import { recordHold, wasHeld } from '../usage/holds';
import type { HookHandler } from './handler';

export const followTranscript: HookHandler = ({ transcripts }, event) => {
  if (event.transcript) transcripts.follow(event, event.transcript);
};

export const reportRequest: HookHandler<'requestFinished'> = ({ hub }, { session, request }) => {
  inBackground(hub.call('reportUsage', { session, requests: [request] }));
};

/** Tells the person what a prompt costs after a pause. A hold ends the event, so later handlers hand nothing over. */
export const checkColdPrompt: HookHandler<'promptSubmitted'> = (endpoint, event) => {
  const { coldPrompt, prices } = endpoint.settings();
  const { session, agent, transcript, typedText } = event;
  if (coldPrompt === 'off' || agent || !transcript?.parse) return undefined;
  const context = readContext(transcript.path, transcript.parse);
  const now = Date.now();
  if (!isCold(context, now)) return undefined;
  const { holds } = endpoint.state;
  const pause = `${session} ${context.at}`;
  if (wasHeld(holds, pause)) return undefined;

  const rewrite = describeRewrite(context, new Prices(loadPriceTable(__dirname), prices), now);
  const expired = `the prompt cache expired ${formatAge(now - context.at - context.lifetimeMs)} ago`;
  const advice = '/clear or /compact is cheaper from here on.';
  const mayHold = coldPrompt === 'hold' && typedText && endpoint.client().isWatched(endpoint.env);
  if (!mayHold || !recordHold(holds, pause))
    return { notice: `Agent Oracle: ${expired}, so this prompt writes ${rewrite}. ${advice}` };

  endpoint.briefs.noteHold();
  endpoint.presence.set(event, 'idle');
  const reason = `Agent Oracle held this prompt: ${expired}, so it would write ${rewrite}. ${advice}`;
  return { block: `${reason} To go on as you are, send it again:\n\n${typedText}` };
};

export const noteCommit: HookHandler<'toolFinished'> = ({ committedSessions }, { session, agent, shell, call }) => {
  if (agent) return;
  if (call.file?.kind === 'change') committedSessions.delete(session);
  else if (shell?.exitCode === 0 && isCommit(shell.command)) committedSessions.add(session);
};

/** Tells the person, once for each commit, what a new conversation would save. */
export const suggestClearing: HookHandler<'promptSubmitted'> = (
  endpoint,
  { session, agent, transcript, typedText },
) => {
  if (agent || !typedText || !endpoint.committedSessions.delete(session)) return undefined;
  const { afterCommit, coldPrompt, prices } = endpoint.settings();
  if (afterCommit === 'off' || !transcript?.parse) return undefined;
  const context = readContext(transcript.path, transcript.parse);
  const now = Date.now();
  if (!context || context.tokens < COMMITTED_CONTEXT_TOKENS) return undefined;
  const fresh = freshTokensAfter(readOpeningTokens(transcript.path, transcript.parse));
  const saving = () => describeClearing(context, fresh, new Prices(loadPriceTable(__dirname), prices), now);
  // A cold prompt's own notice says to clear.
  if (fresh >= context.tokens || (coldPrompt !== 'off' && isCold(context, now))) return undefined;
  return { notice: `Agent Oracle: the last work is committed, and ${saving()}` };
};
