// Drives the real Claude Code client against a scripted stand-in for the Messages API.
// No model and no account. A script is a list of steps:
//   {tool, input, label?}  a tool call; an array of them is one batch    {tool: 'Agent', input, script}  a subagent
//   {say}  end the turn    {user}  end the turn and send this prompt     {do: fn}  a side effect
//   {idle: fn}  end the turn, run fn and wait for the client to wake     (results) => step  a computed step
// A step may have `inputTokens`, or a whole `usage`, for the API to report.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, dirname, join } from 'node:path';
import { createInterface } from 'node:readline';

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []));
const textOf = (content) =>
  blocksOf(content)
    .map((b) => b.text ?? JSON.stringify(b))
    .join('\n');
const newId = (prefix) => `${prefix}_${randomBytes(9).toString('hex')}`;
const lastTurn = (messages) => messages.slice(messages.findLastIndex((m) => m.role === 'assistant') + 1);
export const isCompaction = (body) =>
  lastTurn(body.messages).some((m) => /create a detailed summary of/.test(textOf(m.content)));

/** Serves `handler(parsedBody, req, res)` on a loopback port. */
export async function serveJson(handler, port = 0) {
  const server = createServer(async (req, res) => {
    try {
      const chunks = [];
      for await (const chunk of req) chunks.push(chunk);
      const reply = await handler(JSON.parse(Buffer.concat(chunks).toString() || '{}'), req, res);
      if (!res.headersSent) res.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply ?? {}));
    } catch (error) {
      if (!res.headersSent) res.writeHead(400).end(String(error));
    }
  });
  await new Promise((resolve, reject) => server.once('error', reject).listen(port, '127.0.0.1', resolve));
  const close = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

export function sendMessage(res, body, content, { inputTokens = 100, usage: given } = {}) {
  const stop_reason = content.some((b) => b.type === 'tool_use') ? 'tool_use' : 'end_turn';
  const usage = { input_tokens: inputTokens, output_tokens: 10, ...given };
  const message = {
    id: newId('msg'),
    type: 'message',
    role: 'assistant',
    model: body.model,
    stop_sequence: null,
    usage,
  };
  if (!body.stream) return { ...message, content, stop_reason };
  res.writeHead(200, { 'content-type': 'text/event-stream' });
  const emit = (type, data) => res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
  emit('message_start', { message: { ...message, content: [], stop_reason: null } });
  content.forEach((block, index) => {
    const call = block.type === 'tool_use';
    const delta = call
      ? { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }
      : { type: 'text_delta', text: block.text };
    emit('content_block_start', { index, content_block: call ? { ...block, input: {} } : { ...block, text: '' } });
    emit('content_block_delta', { index, delta });
    emit('content_block_stop', { index });
  });
  emit('message_delta', { delta: { stop_reason, stop_sequence: null }, usage });
  emit('message_stop', {});
  res.end();
}

/** `headers` go with every reply. */
export async function startModel(script, headers = {}) {
  const results = [],
    requests = [],
    errors = [],
    subagents = [];
  const main = { name: 'main', steps: [...script], waiting: [] };

  // Runs side effects and resolves function steps until a step that needs the client is at the front.
  async function peek(thread) {
    for (;;) {
      const step = thread.steps[0];
      if (typeof step === 'function') thread.steps.splice(0, 1, ...[await step(results)].filter(Boolean));
      else if (step?.do) await thread.steps.shift().do(results);
      else return step;
    }
  }

  // Fills in what the client sent back for the steps this thread is waiting on.
  function collect(thread, body) {
    const blocks = lastTurn(body.messages).flatMap((m) => blocksOf(m.content));
    const injected = blocks.filter((b) => b.type === 'text').map((b) => b.text);
    for (const result of thread.waiting.splice(0)) {
      const block = blocks.find((b) => b.type === 'tool_result' && b.tool_use_id === result.id);
      Object.assign(result, { injected, ms: performance.now() - result.startedAt, request: body });
      if (block) Object.assign(result, { text: textOf(block.content), isError: block.is_error === true });
    }
  }

  function track(thread, fields) {
    const result = { thread: thread.name, ...fields, startedAt: performance.now() };
    results.push(result);
    thread.waiting.push(result);
  }

  function toolUse(thread, step) {
    const id = newId('toolu'),
      input = { ...step.input };
    if (step.script) {
      const name = `subagent-${subagents.length + 1}`,
        marker = `[${newId('script')}]`;
      subagents.push({ name, marker, steps: [...step.script], waiting: [] });
      input.prompt = `${input.prompt ?? ''} ${marker}`;
    }
    track(thread, { id, label: step.label, tool: step.tool, input });
    return { type: 'tool_use', id, name: step.tool, input };
  }

  const server = await serveJson(async (body, req, res) => {
    const path = req.url.split('?')[0];
    if (path === '/v1/messages/count_tokens')
      return { input_tokens: Math.ceil(JSON.stringify(body.messages).length / 4) };
    if (path !== '/v1/messages') return void res.writeHead(404).end();
    res.setHeaders(new Map(Object.entries(headers)));
    const opening = textOf(body.messages.find((m) => m.role === 'user')?.content);
    const thread = subagents.find((s) => opening.includes(s.marker)) ?? main;
    const isSuggestion = lastTurn(body.messages).some((m) => textOf(m.content).includes('SUGGESTION MODE'));
    const kind = isCompaction(body) ? 'compaction' : body.tools?.length && !isSuggestion ? 'turn' : 'side';
    requests.push({ thread: thread.name, kind, headers: req.headers, body });
    const say = (text, step) => sendMessage(res, body, [{ type: 'text', text }], step);
    if (kind !== 'turn') return say(`<summary>Scripted summary. ${thread.marker ?? ''}</summary>`);
    try {
      collect(thread, body);
      const step = await peek(thread);
      if (!step || step.idle || step.user !== undefined) return say('Done.');
      thread.steps.shift();
      if (step.say !== undefined) {
        track(thread, { label: step.label, say: step.say });
        return say(step.say, step);
      }
      return sendMessage(
        res,
        body,
        [step].flat().map((s) => toolUse(thread, s)),
        step,
      );
    } catch (error) {
      errors.push(error);
      thread.steps.length = 0;
      return say('Script failed.');
    }
  });

  /** Call when a turn has ended: the next user message, null to stay idle, undefined when finished. */
  async function nextPrompt() {
    const step = await peek(main);
    if (!step) return undefined;
    if (step.idle) {
      track(main, { label: main.steps.shift().label, idle: true });
      await step.idle(results);
      return null;
    }
    const user = step.user === undefined ? 'Go on.' : main.steps.shift().user;
    if (step.user !== undefined) track(main, { label: step.label, user });
    return user;
  }

  return { ...server, results, requests, errors, nextPrompt };
}

/** Nothing is inherited but PATH (and what Windows needs to start a process). */
export function scrubbedEnv(home, modelUrl, extra = {}) {
  const { PATH, SystemRoot } = process.env;
  return {
    PATH,
    ...(SystemRoot && { SystemRoot, USERPROFILE: home }),
    ...extra,
    HOME: home,
    TMPDIR: home,
    CLAUDE_CODE_TMPDIR: home,
    XDG_RUNTIME_DIR: home, // keeps its sockets and scratch files private
    CLAUDE_CONFIG_DIR: join(home, '.claude'),
    ANTHROPIC_API_KEY: 'dummy-key',
    ANTHROPIC_BASE_URL: modelUrl,
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    DISABLE_AUTOUPDATER: '1',
    // On a busy machine the first turn would else begin without our server, whose tools then come as a note in a later one.
    CLAUDE_CODE_MCP_STARTUP_WAIT_MS: '30000',
  };
}

/**
 * Plays `script` through one headless session.
 * `home` must be a throwaway folder: `settings` overwrites the user settings file inside it.
 * Resolves to { results, requests, events, sessionId, stderr, exitCode }.
 */
export async function runClaude({ claudePath, cwd, home, settings, extraArgs = [], env, script, timeoutMs = 120_000 }) {
  mkdirSync(join(home, '.claude'), { recursive: true });
  if (settings) writeFileSync(join(home, '.claude', 'settings.json'), JSON.stringify(settings, null, 2));
  const args = ['-p', '--verbose', '--input-format', 'stream-json', '--output-format', 'stream-json'];
  if (!extraArgs.includes('--permission-mode')) args.push('--permission-mode', 'manual');

  const model = await startModel(script);
  const child = spawn(claudePath, [...args, ...extraArgs], { cwd, env: scrubbedEnv(home, model.url, env) });
  const events = [];
  let stderr = '',
    timer;
  try {
    const exitCode = await new Promise((resolve, reject) => {
      const prompt = async () => {
        const content = await model.nextPrompt();
        if (content === undefined) child.stdin.end();
        else if (content !== null)
          child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content } })}\n`);
      };
      timer = setTimeout(
        () => reject(new Error(`Claude Code still running after ${timeoutMs} ms\n${stderr}`)),
        timeoutMs,
      );
      child.on('error', reject).on('close', resolve);
      child.stdin.on('error', () => {}); // an early exit is reported through exitCode and stderr
      child.stderr.on('data', (data) => (stderr += data));
      createInterface({ input: child.stdout }).on('line', (line) => {
        if (!line.startsWith('{')) return;
        events.push(JSON.parse(line));
        if (events.at(-1).type === 'result') prompt().catch(reject);
      });
      prompt().catch(reject);
    });
    if (model.errors.length) throw model.errors[0];
    const sessionId = events.findLast((e) => e.session_id)?.session_id;
    return { results: model.results, requests: model.requests, events, sessionId, stderr, exitCode };
  } finally {
    clearTimeout(timer);
    child.kill();
    model.close();
  }
}

/** Plays `script` through a session that `launch` starts, given the environment for it. It gets one prompt, as an argument. */
export async function runLaunched({ claudePath, home, env, script, launch }) {
  const model = await startModel(script);
  try {
    const scrubbed = scrubbedEnv(home, model.url, env);
    const outcome = await launch({ ...scrubbed, PATH: `${dirname(claudePath)}${delimiter}${scrubbed.PATH}` });
    if (model.errors.length) throw model.errors[0];
    return { ...outcome, results: model.results, requests: model.requests };
  } finally {
    model.close();
  }
}
