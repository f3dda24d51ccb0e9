// Stand-ins for the APIs of Codex, Gemini CLI and OpenCode. A script is a list of steps, one for each request of a turn:
//   {tool, input}  a tool call    {say}  end the turn    {do: fn}  a side effect before the next step
// A step may have `inputTokens`, and a `label` under which the conversation of the next request is kept, as text.
import { randomUUID } from 'node:crypto';
import { sendMessage, serveJson } from './claudeDriver.mjs';

/** What every reply reports, besides its input. */
export const USAGE = { cached: 400, output: 30, reasoning: 10 };

function stream(res, events) {
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  res.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(''));
}

/** For each API: whether a request is the conversation's own, and how to answer one. */
export const APIS = {
  responses: {
    isOurs: (url) => url.endsWith('/responses'),
    isTurn: (body) => !/CONTEXT CHECKPOINT/.test(JSON.stringify(body.input.at(-1))),
    answer(res, body, { tool, input, say, inputTokens, namespace }) {
      const call = { call_id: `call_${randomUUID()}`, name: tool, namespace };
      const item = !tool
        ? { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: say }] }
        : typeof input === 'string'
          ? { type: 'custom_tool_call', ...call, input }
          : { type: 'function_call', ...call, arguments: JSON.stringify(input) };
      const usage = {
        input_tokens: inputTokens + USAGE.cached,
        input_tokens_details: { cached_tokens: USAGE.cached },
        output_tokens: USAGE.output,
        output_tokens_details: { reasoning_tokens: USAGE.reasoning },
        total_tokens: inputTokens + USAGE.cached + USAGE.output,
      };
      const id = `resp_${randomUUID()}`;
      stream(res, [
        { type: 'response.created', response: { id } },
        { type: 'response.output_item.done', item },
        { type: 'response.completed', response: { id, usage } },
      ]);
    },
  },

  gemini: {
    isOurs: (url) => /generateContent/i.test(url),
    isTurn: (body) => body.tools?.length > 0,
    answer(res, body, { tool, input, say, inputTokens }, url) {
      const parts = [tool ? { functionCall: { name: tool, args: input } } : { text: say }];
      const reply = {
        candidates: [{ content: { role: 'model', parts }, finishReason: 'STOP' }],
        responseId: randomUUID(),
        usageMetadata: {
          promptTokenCount: inputTokens + USAGE.cached,
          cachedContentTokenCount: USAGE.cached,
          candidatesTokenCount: USAGE.output - USAGE.reasoning,
          thoughtsTokenCount: USAGE.reasoning,
          totalTokenCount: inputTokens + USAGE.cached + USAGE.output,
        },
      };
      return url.includes('stream') ? stream(res, [reply]) : reply;
    },
  },

  messages: {
    isOurs: (url) => url.endsWith('/messages'),
    isTurn: (body) => body.tools?.length > 0,
    answer(res, body, { tool, input, say, inputTokens }) {
      const block = tool ? { type: 'tool_use', id: randomUUID(), name: tool, input } : { type: 'text', text: say };
      const usage = { cache_read_input_tokens: USAGE.cached, output_tokens: USAGE.output };
      return sendMessage(res, body, [block], { inputTokens, usage });
    },
  },
};

export async function startScriptedApi(api, script) {
  const steps = [...script];
  const log = { got: {}, turns: [], asides: [], errors: [], inputTokens: { turns: 0, asides: 0 }, unplayed: steps };
  let label = 'opening';
  const server = await serveJson(async (body, { url }, res) => {
    if (!api.isOurs(url)) return void res.writeHead(404).end();
    const answer = ({ inputTokens = 1000 + 100 * log.turns.length, ...step }) => {
      log.inputTokens[api.isTurn(body) ? 'turns' : 'asides'] += inputTokens;
      return api.answer(res, body, { ...step, inputTokens }, url);
    };
    if (!api.isTurn(body)) {
      log.asides.push(body);
      return answer({ say: 'Scripted summary.' });
    }
    log.turns.push(body);
    if (label) log.got[label] = JSON.stringify(body.input ?? body.contents ?? body.messages);
    try {
      while (steps[0]?.do) await steps.shift().do();
    } catch (error) {
      log.errors.push(error);
      steps.length = 0;
    }
    const step = steps.shift() ?? { say: 'Done.' };
    ({ label } = step);
    return answer(step);
  });
  return { ...server, log };
}
