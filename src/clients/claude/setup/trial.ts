import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as z from 'zod';
import type { Environment } from '../../../core/base/environment';
import { describeError } from '../../../core/base/errors';
import { VERSION } from '../../../core/base/version';
import { isMarker } from '../../../core/cache/heldLines/markers';
import { numbered } from '../../../core/cache/heldLines/shorten';
import { SERVER_NAME } from '../settings';
import { HOOKS_FILE } from './pluginFiles';
import type { PluginFolder } from './pluginFolder';

const serverSchema = z.object({
  command: z.string(),
  args: z.array(z.string()),
  env: z.record(z.string(), z.string()),
});
const hooksSchema = z.object({
  hooks: z.record(
    z.string(),
    z.array(
      z.object({
        hooks: z.array(z.object({ tool: z.string().optional(), input: z.record(z.string(), z.string()).optional() })),
      }),
    ),
  ),
});
const textSchema = z.object({ content: z.tuple([z.object({ text: z.string() })]), isError: z.boolean().optional() });
const replacementSchema = z.object({
  hookSpecificOutput: z.object({ updatedToolOutput: z.object({ file: z.object({ content: z.string() }) }) }),
});

const TIMEOUT_MS = 10_000;

const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

export const installedServer = (plugin: PluginFolder) =>
  z.object({ mcpServers: z.object({ [SERVER_NAME]: serverSchema }) }).parse(readJson(join(plugin.root, '.mcp.json')))
    .mcpServers[SERVER_NAME];

export type Trial = Awaited<ReturnType<typeof startTrial>>;

/** Starts the installed server as Claude Code would, but on a throwaway project and state folder. */
export async function startTrial(plugin: PluginFolder, stopHub: (env: Environment) => Promise<void>) {
  const server = installedServer(plugin);
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'oracle-doctor-')));
  const env = {
    ...server.env,
    ORACLE_HOME_DIR: join(folder, 'state'),
    ORACLE_DIR: '',
    SEMANTIC_CACHE_DIR: '',
    CLAUDE_CONFIG_DIR: folder,
  };
  const client = new Client({ name: 'oracle-doctor', version: VERSION });
  const transport = new StdioClientTransport({ ...server, env, cwd: folder, stderr: 'pipe' });
  let errors = '';
  transport.stderr?.on('data', (data) => (errors += String(data)));

  async function close(): Promise<void> {
    await client.close();
    await stopHub(env);
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }

  async function callTool(name: string, input: Record<string, unknown>): Promise<string> {
    const { content, isError } = textSchema.parse(
      await client.callTool({ name, arguments: input }, undefined, { timeout: TIMEOUT_MS }),
    );
    if (isError) throw new Error(content[0].text);
    return content[0].text;
  }

  /** Fills in the installed hook's own template, so that a fault in it shows. */
  async function fireHook(event: string, fields: Record<string, unknown>): Promise<string> {
    const hook = hooksSchema.parse(readJson(join(plugin.root, HOOKS_FILE))).hooks[event]?.[0]?.hooks[0];
    if (!hook?.tool || !hook.input) throw new Error(`The ${event} hook is missing.`);
    const payload: Record<string, unknown> = { hook_event_name: event, session_id: 'doctor', cwd: folder, ...fields };
    const fill = (template: string) => {
      const value = payload[template.slice(2, -1)] ?? '';
      return typeof value === 'string' ? value : JSON.stringify(value);
    };
    return callTool(
      hook.tool,
      Object.fromEntries(Object.entries(hook.input).map(([name, template]) => [name, fill(template)])),
    );
  }

  try {
    await client.connect(transport, { timeout: TIMEOUT_MS });
  } catch (error) {
    await close();
    throw new Error(/^\w*Error.*/m.exec(errors)?.[0] ?? describeError(error), { cause: error });
  }
  return { client, folder, callTool, fireHook, close };
}

/** Reads one file twice through the hooks, and again through the `read` tool. */
export async function tryReads({ folder, fireHook, callTool }: Trial): Promise<string> {
  const path = join(folder, 'sample.txt');
  const lines = Array.from({ length: 100 }, (_, index) => `This is line ${index + 1} of a sample.`);
  const content = lines.join('\n');
  writeFileSync(path, content);
  const call = { tool_name: 'Read', tool_input: { file_path: path } };
  const tool_response = {
    type: 'text',
    file: { filePath: path, content, numLines: 100, startLine: 1, totalLines: 100 },
  };
  await fireHook('PostToolUse', { ...call, tool_use_id: 'first', tool_response });
  const rendered = numbered({ start: 1, lines, totalLines: 100 });
  await fireHook('PostToolBatch', { tool_calls: [{ ...call, tool_use_id: 'first', tool_response: rendered }] });
  const second = await fireHook('PostToolUse', { ...call, tool_use_id: 'second', tool_response });
  const shown = replacementSchema.safeParse(JSON.parse(second || '{}')).data?.hookSpecificOutput.updatedToolOutput.file
    .content;
  if (!shown || !isMarker(shown)) throw new Error('A second Read of the same lines was not shortened.');
  if (!(await callTool('read', { path })).endsWith(content)) throw new Error('The read tool gave the wrong text.');
  return `A second Read went from ${rendered.length} characters to ${shown.length}.`;
}

export async function trySearch({ folder, callTool }: Trial): Promise<string> {
  writeFileSync(join(folder, 'haystack.txt'), 'A needle.\n');
  if (!(await callTool('grep', { pattern: 'needle', path: 'haystack.txt' })).includes('1:A needle.'))
    throw new Error('grep missed a line that is there.');
  return 'It found a line in a sample.';
}

export async function tryMail({ callTool }: Trial): Promise<string> {
  await callTool('oracle_msg_send', { from: 'doctor', to: 'patient', body: 'Say ah.' });
  if (!(await callTool('oracle_msg_inbox', { agent: 'patient' })).includes('Say ah.'))
    throw new Error('A message did not arrive.');
  return 'A message was sent and received.';
}
