// A throwaway home, state folder and project in which to run the built product. Tests, the demo and the benchmark share it.
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

export const ROOT = dirname(import.meta.dirname);
export const DIST = join(ROOT, 'dist');

export class Sandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'oracle-')));
  home = join(this.root, 'home');
  project = join(this.root, 'shop');
  #cleanUps = [];

  constructor(env = {}) {
    const { PATH, SystemRoot } = process.env;
    this.env = {
      PATH,
      ...(SystemRoot && { SystemRoot, USERPROFILE: this.home }),
      HOME: this.home,
      CLAUDE_CONFIG_DIR: join(this.home, '.claude'),
      ORACLE_HOME_DIR: join(this.home, '.oracle'),
      ...env,
    };
    for (const folder of [this.home, this.project]) fs.mkdirSync(folder);
  }

  get state() {
    return join(this.env.ORACLE_HOME_DIR, 'hub');
  }

  path = (name) => join(this.project, name);
  read = (name) => fs.readFileSync(this.path(name), 'utf8');

  write(name, content) {
    fs.mkdirSync(dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
    return this.path(name);
  }

  onClose(action) {
    this.#cleanUps.unshift(action);
  }

  /** Starts a program. The promise of its outcome also has the process, as `child`, and its `output()` so far. */
  run(command, args, { env, input = '', cwd = this.project, ...options } = {}) {
    const child = spawn(command, args, { ...options, cwd, env: { ...this.env, ...env } });
    this.onClose(() => child.kill('SIGKILL'));
    let [stdout, stderr] = ['', ''];
    child.stdout.setEncoding('utf8').on('data', (data) => (stdout += data));
    child.stderr.setEncoding('utf8').on('data', (data) => (stderr += data));
    child.stdin.on('error', () => {});
    if (input !== null) child.stdin.end(input);
    const outcome = new Promise((resolve, reject) =>
      child.on('error', reject).on('close', (code) => resolve({ code, stdout, stderr })),
    );
    return Object.assign(outcome, { child, output: () => stdout + stderr });
  }

  oracle = (args, { dist = DIST, ...options } = {}) =>
    this.run(process.execPath, [join(dist, 'cli.js'), ...args], options);

  /** The output of a command that must succeed. */
  async ok(args, options) {
    const { code, stdout, stderr } = await this.oracle(args, options);
    if (code !== 0) throw new Error(`oracle ${args.join(' ')} exited with ${code}: ${stdout}${stderr}`);
    return stdout;
  }

  /** Runs a command as the person would, by telling it that its output is a terminal. */
  asPerson = (args) =>
    this.ok(args, { env: { NODE_OPTIONS: '--import=data:text/javascript,process.stdout.isTTY=true' } });

  json = async (args, options) => JSON.parse(await this.ok([...args, '--json'], options));

  /** An MCP client with a server process of its own. */
  async agent({
    env,
    cwd = this.project,
    roots,
    name = 'test',
    command = process.execPath,
    args = [join(DIST, 'mcp.js')],
  } = {}) {
    const client = new Client({ name, version: '1' }, { capabilities: roots ? { roots: {} } : {} });
    if (roots)
      client.setRequestHandler(ListRootsRequestSchema, () => ({
        roots: roots.map((root) => ({ uri: pathToFileURL(root).href })),
      }));
    const transport = new StdioClientTransport({
      command,
      args,
      cwd,
      env: { ...this.env, ...env },
      stderr: 'pipe',
    });
    let stderr = '';
    transport.stderr.on('data', (data) => (stderr += data));
    await client.connect(transport);
    this.onClose(() => client.close());

    const call = async (tool, input = {}, { _meta, ...options } = {}) => {
      const result = await client.callTool({ name: tool, arguments: input, _meta }, undefined, options);
      return {
        text: result.content.find(({ type }) => type === 'text').text,
        data: result.structuredContent,
        ...result,
      };
    };
    const succeed = async (...request) => {
      const result = await call(...request);
      if (result.isError)
        throw Object.assign(new Error(`${request[0]} failed: ${result.text}`), { code: result.data?.code });
      return result;
    };
    return {
      client,
      pid: transport.pid,
      call,
      text: async (...request) => (await succeed(...request)).text,
      data: async (...request) => (await succeed(...request)).data,
      stderr: () => stderr,
      close: () => client.close(),
    };
  }

  hubPid() {
    return this.hubClaim()?.pid;
  }

  /** The latest claim to this sandbox's state folder, unless its hub has stepped down. */
  hubClaim() {
    try {
      const owners = join(this.state, 'owners');
      const numbers = fs
        .readdirSync(owners)
        .flatMap((name) => (name.startsWith('owner.') ? [Number(name.slice(6))] : []));
      const claim = join(owners, `owner.${Math.max(...numbers)}`);
      return fs.statSync(claim).mtimeMs > 0 ? JSON.parse(fs.readFileSync(claim, 'utf8')) : undefined;
    } catch {
      return undefined;
    }
  }

  #killed = new Set();

  /** False if there was no hub to signal. */
  signalHub(signal) {
    const pid = this.hubPid();
    if (!pid || this.#killed.has(pid)) return false;
    if (signal === 'SIGKILL') this.#killed.add(pid);
    try {
      return process.kill(pid, signal);
    } catch {
      return false;
    }
  }

  async close() {
    this.signalHub('SIGCONT');
    for (const action of this.#cleanUps.splice(0)) await action();
    // A hub that was still starting has no claim yet, and may write while its folder is being removed.
    for (let tries = 1; ; tries++) {
      this.signalHub('SIGKILL');
      try {
        return fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });
      } catch (error) {
        if (error.code !== 'ENOTEMPTY' || tries === 5) throw error;
      }
    }
  }
}
