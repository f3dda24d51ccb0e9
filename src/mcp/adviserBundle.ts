// Outside help for oracle_ask. It is a bundle of its own, loaded on first use, since most users have neither.
import Anthropic from '@anthropic-ai/sdk';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as z from 'zod';
import { VERSION } from '../core/base/version';
import type { ModelRequest } from '../core/cache/project/answers';

const CHUNKHOUND_TIMEOUT_MS = 10_000;
const MODEL_TIMEOUT_MS = 20_000;
const MAX_ANSWER_TOKENS = 300;

const textResult = z.object({
  content: z.array(z.object({ text: z.string().optional() })),
  isError: z.literal(false).optional(),
});

/** Starts chunkhound, which ends with this process, and gives the function that searches it. */
export async function startChunkhound(command: string, root: string, env: Record<string, string>) {
  const client = new Client({ name: 'agent-oracle', version: VERSION });
  const transport = new StdioClientTransport({ command, args: ['mcp', root], cwd: root, env, stderr: 'ignore' });
  const options = { timeout: CHUNKHOUND_TIMEOUT_MS };
  process.on('exit', () => {
    if (transport.pid) process.kill(transport.pid);
  });
  const tools = await client
    .connect(transport, options)
    .then(() => client.listTools(undefined, options))
    .catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
  const names = tools.tools.map(({ name }) => name);

  return async (query: string): Promise<string> => {
    const call = names.includes('search')
      ? { name: 'search', arguments: { type: 'semantic', query, page_size: 5 } }
      : { name: 'search_semantic', arguments: { query, page_size: 5 } };
    const { content } = textResult.parse(await client.callTool(call, undefined, options));
    return content.map(({ text }) => text).join('\n');
  };
}

export async function askModel(options: ModelRequest): Promise<string> {
  const { apiKey, baseURL, model, question, context, signal } = options;
  const client = new Anthropic({ apiKey, baseURL, timeout: MODEL_TIMEOUT_MS, maxRetries: 0 });
  const system = `Answer briefly, about the project described here. Say so if this is not enough to tell.\n\n${context}`;
  const { content } = await client.messages.create(
    { model, max_tokens: MAX_ANSWER_TOKENS, system, messages: [{ role: 'user', content: question }] },
    { signal },
  );
  return content.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}
