import { execFile } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { describeError } from '../../core/base/errors';
import { IS_WINDOWS, windowsProgram } from '../../core/base/platform';
import { VERSION } from '../../core/base/version';
import { HOOK_TOOL } from '../claude/settings';
import type { ServerCommand } from '../runtime';
import type { ClientConnection } from './connection';
import { QUIETLY, runsScript } from './hookCommand';

const textSchema = z.object({ content: z.tuple([z.object({ text: z.string() })]), isError: z.boolean().optional() });

const TIMEOUT_MS = 10_000;

export type Trial = Awaited<ReturnType<typeof startTrial>>;

/** Starts the installed server as its client would, but on a throwaway project and state folder. */
export async function startTrial(server: ServerCommand, stopHub: (env: Environment) => Promise<void>) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'oracle-doctor-')));
  const env = {
    ...server.env,
    ORACLE_HOME_DIR: join(folder, 'state'),
    ORACLE_DIR: '',
    SEMANTIC_CACHE_DIR: '',
    CLAUDE_CONFIG_DIR: folder,
    ORACLE_TOOL_GROUPS: '',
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

  try {
    await client.connect(transport, { timeout: TIMEOUT_MS });
  } catch (error) {
    await close();
    throw new Error(/^\w*Error.*/m.exec(errors)?.[0] ?? describeError(error), { cause: error });
  }
  return { client, folder, env, server, callTool, close };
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

/** Runs a hook's command as its client would, through a shell if it has no `args`, and looks for `expected` in what it prints. */
export async function tryHook(
  { folder, env }: Trial,
  { command, args }: { command: string; args?: string[] },
  expected: string,
) {
  const shell = IS_WINDOWS
    ? [windowsProgram('WindowsPowerShell\\v1.0\\powershell.exe'), '-Command']
    : ['/bin/sh', '-c'];
  const [program = '', ...words] = args ? [command, ...args] : [...shell, command];
  // A hook is not given the server's own variables.
  const variables = { ...process.env, ...(args ? env : { ORACLE_HOME_DIR: env.ORACLE_HOME_DIR }) };
  const run = promisify(execFile)(program, words, { cwd: folder, env: variables, timeout: TIMEOUT_MS });
  run.child.stdin?.on('error', () => undefined).end();
  const { stdout, stderr, code } = await run
    .catch((error: unknown) => error as Awaited<typeof run>)
    .then((end) => ({ code: 0, ...end }));
  if (code === 0 && stdout.includes(expected)) return;
  const cause = /^\w*Error.*/m.exec(stderr)?.[0] ?? (stderr.trim().split('\n', 1).join('') || 'it gave no answer');
  throw new Error(`A hook's command cannot run (${cause}): ${[command, ...(args ?? [])].join(' ')}`);
}

/** The hub pushes mail to the server a moment after it has stored it. */
const PUSH_WAITS_MS = [50, 300, 2000];

/** Sends the server's agent a message, and ends a turn as `connection`'s client would. */
export async function tryDelivery(trial: Trial, connection: ClientConnection): Promise<string> {
  const { client, setup } = connection;
  const { callTool, folder, server, env } = trial;
  const script = join(dirname(server.args.at(-1) ?? ''), 'hook.js');
  const stray = connection.hookCommands().find((line) => !runsScript(line, script));
  if (stray) throw new Error(`A hook does not run from the same folder as the server: ${stray}`);

  // The lines may name the user's own state folder. Given no event, they answer without a look at it.
  for (const line of connection.hookCommands()) await tryHook(trial, { command: line.replace(QUIETLY, '') }, '{}');
  for (const address of connection.hookCommands('opencode.mjs')) {
    const load = 'import(process.argv[1]).then((plugin) => console.log(Object.keys(plugin)))';
    await tryHook(trial, { ...server, args: [...server.args.slice(0, -1), '-e', load, address] }, 'AgentOracle');
  }

  async function endTurn(): Promise<string> {
    if (!client.serve?.().needsRelay) return callTool(HOOK_TOOL, setup.endOfTurn(folder));
    const options = { env: { ...process.env, ...env }, timeout: TIMEOUT_MS };
    const run = promisify(execFile)(server.command, [...server.args.slice(0, -1), script, client.name], options);
    run.child.stdin?.end(JSON.stringify(setup.endOfTurn(folder)));
    return (await run).stdout;
  }
  await callTool('oracle_msg_register', { name: 'patient' });
  await callTool('oracle_msg_send', { from: 'doctor', to: 'patient', body: 'Breathe in.' });
  for (const waitMs of PUSH_WAITS_MS) {
    await sleep(waitMs);
    if ((await endTurn()).includes('Breathe in.')) return 'A message was handed over at the end of a turn.';
  }
  throw new Error('A message was not handed over at the end of a turn.');
}
