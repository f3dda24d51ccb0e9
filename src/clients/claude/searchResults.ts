import * as z from 'zod';
import type { ToolOutcome } from '../events';

const SEARCH_COMMAND = /(^|[;&|(]|\bxargs\s[^|;&]*?)\s*(git\s+(-\S+\s+(\S+\s+)?)*)?([ef]?grep|rg)\s/;
/** Past these sizes the client stores the output in a file, and sends the model a preview. */
const MAX_BASH_CHARS = 29_000;
const MAX_GREP_CHARS = 19_000;

const bashInput = z.object({ command: z.string() });
const bashResponse = z.looseObject({
  stdout: z.string().max(MAX_BASH_CHARS),
  interrupted: z.literal(false).optional(),
  isImage: z.literal(false).optional(),
  persistedOutputPath: z.undefined().optional(),
});
const grepResponse = z.looseObject({ mode: z.literal('content'), content: z.string().max(MAX_GREP_CHARS) });

export const commandOf = (input: unknown): string => bashInput.safeParse(input).data?.command ?? '';

export const isShell = (tool: string): boolean => tool === 'Bash' || tool === 'PowerShell';

export const isSearchCall = (tool: string, input: unknown): boolean =>
  tool === 'Grep' || (isShell(tool) && SEARCH_COMMAND.test(commandOf(input).slice(0, 2000)));

/** The rows of one of the client's own searches, if the model is about to get them whole. */
export function parseSearchResult(tool: string, input: unknown, response: unknown): ToolOutcome['search'] {
  if (!isSearchCall(tool, input)) return undefined;
  const grep = tool === 'Grep' ? grepResponse.safeParse(response).data : undefined;
  if (grep) return { output: grep.content, respond: (content) => ({ ...grep, content }) };
  const bash = tool === 'Bash' ? bashResponse.safeParse(response).data : undefined;
  return bash && { output: bash.stdout, respond: (stdout) => ({ ...bash, stdout }) };
}
