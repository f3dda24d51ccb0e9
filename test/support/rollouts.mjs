// Rollouts as Codex writes them, with only the fields that matter to us. Times are in milliseconds.
import { asLines } from './transcripts.mjs';

const row = (at, type, payload) => ({ timestamp: new Date(at).toISOString(), type, payload });

export const planWindow = (used_percent, window_minutes, resetsAt) => ({
  used_percent,
  window_minutes,
  resets_at: Math.floor(resetsAt / 1000),
});

export const limitsRow = (at, rate_limits, info = null) =>
  row(at, 'event_msg', { type: 'token_count', info, rate_limits });

/** The `nth` request of a rollout, which writes `output` tokens. */
export function requestRow(at, nth, output, limits) {
  const usage = (count) => ({ input_tokens: count, output_tokens: output * count });
  return limitsRow(at, limits, { total_token_usage: usage(nth), last_token_usage: usage(1) });
}

export const turnStart = (at) => row(at, 'event_msg', { type: 'task_started' });

export const endAtLimit = (at, message = '') =>
  row(at, 'event_msg', { type: 'task_complete', error: { message, codex_error_info: 'usage_limit_exceeded' } });

export function writeRollout(box, id, rows, day = '2026/06/01') {
  const head = [row(1, 'session_meta', { id, cwd: box.project }), row(1, 'turn_context', { model: 'gpt-5' })];
  return box.write(`../home/.codex/sessions/${day}/rollout-T-${id}.jsonl`, asLines([...head, ...rows]));
}
