// Speaks Claude Code's headless protocol, and plays the next turn of its task from ~/script.json. A step is one of:
//   {write: {PATH: TEXT}}  {ask: COMMAND}  {run: SHELL_LINE}  {say: TEXT}  {fail: TEXT}  {hang: true}  {flood: true}  {repeat: N}
//   {plan: RATE_LIMIT_INFO}  {spend: USAGE, minutesAgo}  {pause: true}, which asks whether to go on
const fs = require('node:fs');
const { spawnSync } = require('node:child_process');
const { randomUUID } = require('node:crypto');
const { basename, dirname, join } = require('node:path');
const { createInterface } = require('node:readline');

const { HOME, PORT } = process.env;
const [id] = /^(review-of-)?[^-]*/.exec(basename(process.cwd()));
const emit = (event) => fs.writeSync(1, `${JSON.stringify(event)}\n`);
const lines = createInterface(process.stdin)[Symbol.asyncIterator]();
const next = async () => JSON.parse((await lines.next()).value);

async function main() {
  const resumed = process.argv.includes('--resume') ? process.argv[process.argv.indexOf('--resume') + 1] : undefined;
  const log = join(HOME, `${id}.turns`);
  const earlier = fs.existsSync(log) ? fs.readFileSync(log, 'utf8').trim().split('\n').length : 0;
  const isHeadless = process.argv.includes('-p');
  const prompt = isHeadless ? (await next().then(next)).message.content : process.argv[2];
  const turn = {
    prompt,
    resumed,
    session: resumed ?? randomUUID(),
    pid: process.pid,
    port: PORT,
    args: process.argv.slice(2),
  };
  fs.appendFileSync(log, `${JSON.stringify(turn)}\n`);
  if (!isHeadless) return process.exit(0);
  const transcripts = join(process.env.CLAUDE_CONFIG_DIR, 'projects', process.cwd().replace(/[^a-z\d]/gi, '-'));
  fs.mkdirSync(transcripts, { recursive: true });
  fs.appendFileSync(join(transcripts, `${turn.session}.jsonl`), '');
  emit({ type: 'system', subtype: 'init', session_id: turn.session });

  const script = JSON.parse(fs.readFileSync(join(HOME, 'script.json'), 'utf8'));
  const turns = script[id] ?? script.all ?? [[{ write: { [`src/${id}.js`]: `// ${id}\n` } }]];
  for (const step of turns[Math.min(earlier, turns.length - 1)]) {
    for (const [path, text] of Object.entries(step.write ?? {})) {
      fs.mkdirSync(dirname(path), { recursive: true });
      fs.writeFileSync(path, text);
    }
    if (step.plan) emit({ type: 'rate_limit_event', rate_limit_info: step.plan });
    if (step.spend) {
      const message = {
        id: randomUUID(),
        model: 'claude-sonnet-4-5',
        role: 'assistant',
        content: [],
        usage: step.spend,
      };
      const row = { type: 'assistant', sessionId: turn.session, cwd: process.cwd(), message };
      const timestamp = new Date(Date.now() - 60_000 * (step.minutesAgo ?? 0)).toISOString();
      fs.appendFileSync(join(transcripts, `${turn.session}.jsonl`), `${JSON.stringify({ ...row, timestamp })}\n`);
    }
    if (step.pause) {
      emit({ type: 'control_request', request_id: '2', request: { subtype: 'hook_callback' } });
      if (!(await next()).response.response.continue) return emit({ type: 'result', is_error: false, result: '' });
    }
    if (step.run) spawnSync(step.run, { shell: true, stdio: 'ignore' });
    if (step.ask) {
      emit({
        type: 'control_request',
        request_id: '1',
        request: { subtype: 'can_use_tool', tool_name: 'Bash', input: { command: step.ask } },
      });
      if ((await next()).response.response.behavior === 'allow') spawnSync(step.ask, { shell: true, stdio: 'ignore' });
    }
    for (let time = 0; time < (step.repeat ?? 0); time++) {
      emit({
        type: 'assistant',
        message: { content: [{ type: 'tool_use', id: `c${time}`, name: 'Bash', input: { command: 'ls' } }] },
      });
      emit({ type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: `c${time}`, content: 'src' }] } });
    }
    while (step.flood) await new Promise((done) => process.stdout.write(Buffer.alloc(2 ** 20, 'x'), done));
    if (step.hang) await new Promise(() => setInterval(() => {}, 1000));
    if (step.fail) return emit({ type: 'result', subtype: 'success', is_error: true, result: step.fail });
    if (step.say) return emit({ type: 'result', is_error: false, result: step.say });
  }
  emit({ type: 'result', is_error: false, result: 'Done.' });
}

main();
