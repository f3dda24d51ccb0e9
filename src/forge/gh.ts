// GitHub's REST API, through the user's own `gh`. That holds the token, which we never see.
import { tmpdir } from 'node:os';
import * as z from 'zod';
import type { Environment } from '../core/base/environment';
import { ignoreFailure, Refusal } from '../core/base/errors';
import { abbreviate } from '../core/base/text';
import { findProgram } from '../core/workspace/programs';
import { captureProcess } from '../core/workspace/runProcess';

const API_VERSION = '2022-11-28';
const TIMEOUT_MS = 30_000;
const MAX_PAGES = 30;
/** What GitHub asks for where it names no time. */
const LEAST_WAIT_MS = 60_000;
const EXIT_NOT_SIGNED_IN = 4;
/** The user's own could change what it prints. */
const PLAIN = { GH_FORCE_TTY: undefined, CLICOLOR_FORCE: undefined, GH_DEBUG: undefined, NO_COLOR: '1' };

const errorSchema = z.object({
  message: z.string().catch(''),
  errors: z.array(z.union([z.string(), z.object({ message: z.string().optional() })])).catch([]),
});

interface Reply {
  status: number;
  header: (name: string) => string | undefined;
  body: string;
}

/** A repository's name is `HOST/OWNER/NAME`, and a path is below it. */
export class Gh {
  private pausedUntil = 0;

  constructor(private readonly env: Environment) {}

  /** It would send its token for enterprises to any host that it is asked to call. */
  async assertKnows(host: string): Promise<void> {
    if (['github.com', this.env.GH_HOST].includes(host)) return;
    if ((await this.run(['auth', 'status', '--hostname', host])).exitCode !== 0) throw notSignedIn(host);
  }

  async json<Schema extends z.ZodType>(repository: string, path: string, schema: Schema, sent?: Sent) {
    return parse(schema, await this.request(repository, path, sent));
  }

  async text(repository: string, path: string): Promise<string> {
    return (await this.request(repository, path)).body;
  }

  /** All pages of a list. `schema` gives the items of one. */
  async list<Item>(repository: string, path: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const reply = await this.request(repository, `${path}${path.includes('?') ? '&' : '?'}per_page=100&page=${page}`);
      if (reply.body.trim()) items.push(...parse(schema, reply));
      if (!reply.header('link')?.includes('rel="next"')) return items;
    }
    throw new Refusal('too_large', `GitHub lists more than ${100 * MAX_PAGES} of them.`);
  }

  private async request(repository: string, path: string, sent?: Sent): Promise<Reply> {
    if (Date.now() < this.pausedUntil) throw this.rateLimited();
    const [host = '', ...name] = repository.split('/');
    const args = [
      ...['api', '--include', '--hostname', host, '--header', `X-GitHub-Api-Version: ${API_VERSION}`],
      ...(sent ? ['--method', sent.method, '--input', '-'] : []),
      `repos/${name.join('/')}${path}`,
    ];
    let run = await this.run(args, sent && JSON.stringify(sent.body));
    // Newer versions refuse to print a coloured log without it, and older ones do not know it.
    if (!sent && run.stderr.includes('--allow-escape-sequences'))
      run = await this.run([...args, '--allow-escape-sequences']);
    const reply = replyOf(run.stdout);
    if (run.exitCode === EXIT_NOT_SIGNED_IN || reply?.status === 401) throw notSignedIn(host);
    if (!reply || run.stoppedBy || reply.status >= 500 || (reply.status < 300 && run.exitCode !== 0))
      throw new Refusal('unreachable', `${host} did not answer:`, 'Try again later.').showing(run.stderr.trim());
    if (reply.status < 300) return reply;
    throw this.refusalOf(repository, reply);
  }

  private refusalOf(repository: string, { status, header, body }: Reply): Refusal {
    const { message = '', errors = [] } = ignoreFailure(() => errorSchema.parse(JSON.parse(body))) ?? {};
    const isSpent = header('x-ratelimit-remaining') === '0';
    if (status === 429 || (status === 403 && (isSpent || header('retry-after') || /rate limit/i.test(message)))) {
      const told = Date.now() + 1000 * Number(header('retry-after'));
      const reset = isSpent ? 1000 * Number(header('x-ratelimit-reset')) : NaN;
      this.pausedUntil = told || reset || Date.now() + LEAST_WAIT_MS;
      return this.rateLimited();
    }
    const words = [message, ...errors.map((each) => (typeof each === 'string' ? each : each.message))];
    const code = status === 404 || status === 410 ? 'not_found' : status === 403 ? 'forbidden' : 'forge_refused';
    const cure = code === 'forge_refused' ? '' : 'See that the account of gh auth status may do that there.';
    return new Refusal(code, `GitHub refused a request for ${repository}, with ${status}:`, cure).showing(
      abbreviate(words.filter(Boolean).join('\n'), 2000),
    );
  }

  private rateLimited(): Refusal {
    const time = new Date(this.pausedUntil).toLocaleTimeString();
    return new Refusal('rate_limited', `GitHub takes no more requests until ${time}.`, 'Try again then.');
  }

  private run(args: string[], input?: string) {
    const program = findProgram('gh', this.env);
    if (!program)
      throw new Refusal(
        'no_gh',
        'gh, the GitHub CLI, is not on PATH.',
        'Install it from https://cli.github.com, and run: gh auth login',
      );
    const env = { ...this.env, ...PLAIN, GH_PROMPT_DISABLED: '1', GH_NO_UPDATE_NOTIFIER: '1' };
    return captureProcess(program, args, { cwd: tmpdir(), env, input, timeoutMs: TIMEOUT_MS });
  }
}

interface Sent {
  method: 'POST' | 'PATCH';
  body: object;
}

const notSignedIn = (host: string) =>
  new Refusal(
    'not_signed_in',
    `gh is not signed in to ${host}.`,
    `If that is GitHub, run: gh auth login --hostname ${host}`,
  );

function replyOf(output: string): Reply | undefined {
  const [head, status] = /^HTTP\/[\d.]+ (\d+)[^]*?\r?\n\r?\n/.exec(output) ?? [];
  if (!head) return undefined;
  const header = (name: string) => new RegExp(`^${name}: *(.*)`, 'im').exec(head)?.[1];
  return { status: Number(status), header, body: output.slice(head.length) };
}

function parse<Schema extends z.ZodType>(schema: Schema, { body }: Reply): z.output<Schema> {
  const { success, data } = schema.safeParse(ignoreFailure(() => JSON.parse(body) as unknown));
  if (success) return data;
  throw new Refusal('unreachable', "GitHub's answer could not be read:", 'Try again later.').showing(
    abbreviate(body, 300),
  );
}
