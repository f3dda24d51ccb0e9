import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { isMarker } from '../../../core/cache/heldLines/markers';
import { numbered } from '../../../core/cache/heldLines/shorten';
import { serverSchema } from '../../setup/clientSetup';
import { tryHook, type Trial } from '../../setup/trial';
import { SERVER_NAME } from '../settings';
import { HOOKS_FILE } from './pluginFiles';
import type { PluginFolder } from './pluginFolder';

const hookSchema = z.object({
  tool: z.string().optional(),
  input: z.record(z.string(), z.string()).optional(),
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
});
const hooksSchema = z.object({ hooks: z.record(z.string(), z.array(z.object({ hooks: z.array(hookSchema) }))) });
const replacementSchema = z.object({
  hookSpecificOutput: z.object({ updatedToolOutput: z.object({ file: z.object({ content: z.string() }) }) }),
});

const readJson = (path: string): unknown => JSON.parse(readFileSync(path, 'utf8'));

export const installedServer = (plugin: PluginFolder) =>
  z.object({ mcpServers: z.object({ [SERVER_NAME]: serverSchema }) }).parse(readJson(join(plugin.root, '.mcp.json')))
    .mcpServers[SERVER_NAME];

/** Fills in the installed hook's own template, so that a fault in it shows. */
async function fireHook(
  plugin: PluginFolder,
  { folder, callTool }: Trial,
  event: string,
  fields: Record<string, unknown>,
): Promise<string> {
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

/** Each is a command of ours, which with `--help` loads all that it needs and waits for nothing. */
async function tryCommandHooks(plugin: PluginFolder, trial: Trial): Promise<void> {
  const groups = Object.values(hooksSchema.parse(readJson(join(plugin.root, HOOKS_FILE))).hooks).flat();
  for (const [command, args] of new Map(groups.flatMap(({ hooks }) => hooks).map((hook) => [hook.command, hook.args])))
    if (command)
      await tryHook(trial, args ? { command, args: [...args, '--help'] } : { command: `${command} --help` }, 'Usage:');
}

/** Reads one file twice through the hooks, and again through the `read` tool. */
export async function tryReads(plugin: PluginFolder, trial: Trial): Promise<string> {
  await tryCommandHooks(plugin, trial);
  const { folder, callTool } = trial;
  const path = join(folder, 'sample.txt');
  const lines = Array.from({ length: 100 }, (_, index) => `This is line ${index + 1} of a sample.`);
  const content = lines.join('\n');
  writeFileSync(path, content);
  const call = { tool_name: 'Read', tool_input: { file_path: path } };
  const tool_response = {
    type: 'text',
    file: { filePath: path, content, numLines: 100, startLine: 1, totalLines: 100 },
  };
  await fireHook(plugin, trial, 'PostToolUse', { ...call, tool_use_id: 'first', tool_response });
  const rendered = numbered({ start: 1, lines, totalLines: 100 });
  await fireHook(plugin, trial, 'PostToolBatch', {
    tool_calls: [{ ...call, tool_use_id: 'first', tool_response: rendered }],
  });
  const second = await fireHook(plugin, trial, 'PostToolUse', { ...call, tool_use_id: 'second', tool_response });
  const shown = replacementSchema.safeParse(JSON.parse(second || '{}')).data?.hookSpecificOutput.updatedToolOutput.file
    .content;
  if (!shown || !isMarker(shown)) throw new Error('A second Read of the same lines was not shortened.');
  if (!(await callTool('read', { path })).endsWith(content)) throw new Error('The read tool gave the wrong text.');
  return `A second Read went from ${rendered.length} characters to ${shown.length}.`;
}
