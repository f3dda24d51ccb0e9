// Transcripts as Claude Code writes them, with only the fields that matter to us.

let ids = 0;
export const START = Date.parse('2026-06-01T12:00:00Z');

/** For `minutes` below. */
export const minutesAgo = (minutes) => (Date.now() - START) / 60_000 - minutes;

/** One reply. `usage` is in our own words; `minutes` counts from START. */
export function reply({ id = `msg_${++ids}`, minutes = 0, model = 'claude-opus-4-7', content = [], ...usage } = {}) {
  const { input = 0, output = 0, read = 0, write5m = 0, write1h = 0, ...more } = usage;
  return {
    type: 'assistant',
    uuid: `row_${++ids}`,
    timestamp: new Date(START + minutes * 60_000).toISOString(),
    message: {
      id,
      model,
      content,
      usage: {
        input_tokens: input,
        output_tokens: output,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: write5m + write1h,
        cache_creation: { ephemeral_5m_input_tokens: write5m, ephemeral_1h_input_tokens: write1h },
        ...more,
      },
    },
  };
}

/** A reply that calls a tool, and the result. `response` is left out for a subagent, whose rows have none. */
export function toolRows({ tool, input, response, text = '' }, usage) {
  const id = `toolu_${++ids}`;
  const result = { type: 'tool_result', tool_use_id: id, content: text };
  return [
    reply({ ...usage, content: [{ type: 'tool_use', id, name: tool, input }] }),
    { type: 'user', uuid: `row_${++ids}`, message: { content: [result] }, toolUseResult: response },
  ];
}

export const asLines = (rows, fields) => rows.map((row) => `${JSON.stringify({ ...row, ...fields })}\n`).join('');

/** Writes one where the client would, and gives its path. */
export function writeTranscript(
  box,
  sessionId,
  rows,
  { cwd = box.project, file = `${sessionId}.jsonl`, ...fields } = {},
) {
  const folder = cwd.replace(/[^a-zA-Z0-9]/g, '-').slice(0, 200);
  return box.write(`../home/.claude/projects/${folder}/${file}`, asLines(rows, { sessionId, cwd, ...fields }));
}
