// The payloads that Claude Code's own tools hand to a hook. The e2e suite checks the same behaviour with the real client.

export const render = ({ content, startLine }) =>
  content
    .split('\n')
    .map((line, index) => `${startLine + index}\t${line}`)
    .join('\n');

export function readCall(path, text, { offset, limit } = {}) {
  const all = text.split('\n');
  const startLine = offset || 1;
  const lines = all.slice(startLine - 1, limit && startLine - 1 + limit);
  const file = { filePath: path, content: lines.join('\n'), numLines: lines.length, startLine, totalLines: all.length };
  return { tool: 'Read', input: { file_path: path, offset, limit }, response: { type: 'text', file } };
}

export function editCall(path, originalFile, oldString, newString, more = {}) {
  const input = { file_path: path, old_string: oldString, new_string: newString };
  return {
    tool: 'Edit',
    input,
    response: { filePath: path, oldString, newString, originalFile, userModified: false, replaceAll: false, ...more },
  };
}

export const writeCall = (path, content) => ({
  tool: 'Write',
  input: { file_path: path, content },
  response: { type: 'create', filePath: path, content, originalFile: null },
});

/** Plays Claude Code's side of the hooks against a real server. */
export function hooksOf(agent, { session = 's1', agent: subagent = '', cwd = '/' } = {}) {
  let calls = 0;
  const newId = () => `toolu_${session}_${subagent}_${++calls}`;
  const fire = async (event, fields = {}) => {
    const strings = Object.entries(fields).map(([name, value]) => [
      name,
      typeof value === 'string' ? value : JSON.stringify(value),
    ]);
    const text = await agent.text('hook', { event, session, agent: subagent, cwd, ...Object.fromEntries(strings) });
    return text ? JSON.parse(text).hookSpecificOutput : undefined;
  };
  const batch = (id, tool, input, text) =>
    fire('PostToolBatch', { calls: [{ tool_use_id: id, tool_name: tool, tool_input: input, tool_response: text }] });
  return {
    fire,
    /** One of the client's own tools. Gives what the model would get. */
    async builtIn({ tool, input, response }) {
      const id = newId();
      const after = await fire('PostToolUse', { tool, id, input, response });
      const shown = after?.updatedToolOutput ?? response;
      const text = shown.file ? render(shown.file) : (shown.stdout ?? shown.content ?? 'ok');
      const injected = [after, await batch(id, tool, input, text)]
        .flatMap((output) => output?.additionalContext ?? [])
        .join('\n');
      return { text, injected };
    },
    /** One of our tools. `deliver` stands for the client, which may cut the reply. */
    async ours(name, input, { mode = 'default', deliver = (text) => text } = {}) {
      const [id, tool] = [newId(), `mcp__plugin_oracle_hub__${name}`];
      await fire('PreToolUse', { tool, id, mode });
      const result = await agent.call(name, input, { _meta: { 'claudecode/toolUseId': id } });
      const injected =
        (await batch(id, tool, input, [{ type: 'text', text: deliver(result.text) }]))?.additionalContext ?? '';
      return { ...result, injected };
    },
  };
}
