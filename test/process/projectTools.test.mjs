import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { countTokens } from 'gpt-tokenizer';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../../scripts/sandbox.mjs';
import { hooksOf } from '../support/clientTools.mjs';
import { gitIn, npmProject } from '../support/npmProject.mjs';
import { sandbox } from '../support/sandbox.mjs';

describe('oracle_status', () => {
  test('works as the first call, briefly, and a repeat says only what changed', async () => {
    const box = sandbox();
    const { git } = npmProject(box);
    git('init', '--bare', '../origin');
    git('remote', 'add', 'origin', '../origin');
    git('push', '-u', 'origin', 'main');
    git('commit', '--allow-empty', '-m', 'More');
    box.write('src/sum.js', 'changed');
    await (await box.agent()).text('oracle_msg_register', { name: 'lead' });
    const agent = await box.agent();
    const index = fs.statSync(box.path('.git/index')).ino;
    const first = await agent.text('oracle_status');
    expect(first).toMatch(
      /^Node \(npm\): npm test \| npm run lint \| npm run build\nmain at \w{7}, 1 ahead of origin\/main\n1 dirty: M src\/sum.js\n0 files cached\nalso here: lead \(working\)$/,
    );
    expect(countTokens(first)).toBeLessThanOrEqual(80);
    expect(fs.statSync(box.path('.git/index')).ino).toBe(index);
    expect(await agent.text('oracle_status')).toBe('No change. full=true gives all.');
    git('mv', 'fixture.json', 'a b.json');
    expect(await agent.text('oracle_status')).toBe('Changed:\n2 dirty: R a b.json, M src/sum.js\nfull=true gives all.');
  });

  test('copes with no git, no commit, a monorepo, a merge, a detached HEAD and a worktree', async () => {
    const box = sandbox();
    const git = gitIn(box);
    const status = async (cwd) => (await box.agent({ cwd })).text('oracle_status');
    box.write('pnpm-lock.yaml', '');
    box.write('packages/web/package.json', '\uFEFF{"scripts":{"test":"x"}}');
    box.write('api/pyproject.toml', '[tool.ruff]');
    expect(await status()).toMatch(
      /^api\/: Python \(pip\): ruff check\npackages.web\/: Node \(pnpm\): pnpm test\nno git repository/,
    );
    git('init', '-b', 'main');
    expect(await status(box.path('packages/web'))).toMatch(/^Node \(pnpm\): pnpm test\nmain with no commit\n3 dirty/);
    git('add', '.');
    git('commit', '-m', 'One');
    git('worktree', 'add', '-b', 'side', '../side');
    for (const folder of ['../side', '.']) {
      box.write(`${folder}/pnpm-lock.yaml`, folder);
      gitIn(box, box.path(folder))('commit', '-am', 'Two');
    }
    expect(() => gitIn(box, box.path('../side'))('merge', 'main')).toThrow();
    expect(await status(box.path('../side'))).toMatch(
      /side at \w+, no upstream, merge in progress\n1 dirty: UU pnpm-lock.yaml/,
    );
    git('checkout', '--detach');
    expect(await status()).toMatch(/detached at \w+\nclean/);
  });
});

test('oracle_grep gives what was added and removed, not what moved, and forgets with the held lines', async () => {
  const box = sandbox({ ORACLE_PLUGIN: '1' });
  box.write('a.rs', 'todo one\ntodo two\n');
  const hooks = hooksOf(await box.agent());
  const grep = async () => (await hooks.ours('oracle_grep', { pattern: 'todo|fixme' })).text;
  expect(await grep(), 'the first search').toBe('2 matches in 1 file\na.rs\n1:todo one\n2:todo two');
  expect(await grep(), 'the repeat').toBe('Same matches as before (2). full=true lists all.');
  box.write('a.rs', '\ntodo one\ntodo two\n');
  expect(await grep()).toContain('Same matches as before (2), some at other line numbers');
  box.write('a.rs', 'todo two\nfixme three\n');
  expect(await grep()).toBe(
    '2 matches now.\nAdded:\na.rs\n2:fixme three\nRemoved:\na.rs\n2:todo one\nfull=true lists all.',
  );
  await hooks.fire('PreCompact');
  expect(await grep()).toMatch(/^2 matches in 1 file/);
});

test("the client's search output is left alone when paused, stored in a file or open to another hook", async () => {
  const box = sandbox({ ORACLE_PLUGIN: '1' });
  const hooks = hooksOf(await box.agent());
  const stdout = Array.from({ length: 20 }, (_, index) => `src/deep/file.ts:${index + 1}:text`).join('\n');
  const isGrouped = async (command, more) =>
    (await hooks.builtIn({ tool: 'Bash', input: { command }, response: { stdout, ...more } })).text !== stdout;
  expect(await isGrouped('cd x && git grep -n text')).toBe(true);
  expect(await isGrouped('cat log')).toBe(false);
  expect(await isGrouped('rg text', { persistedOutputPath: '/x' })).toBe(false);
  await box.ok(['config', 'set', 'shortenResults', 'false']);
  expect(await isGrouped('rg text')).toBe(false);
  await box.ok(['config', 'unset', 'shortenResults']);
  box.write('.claude/settings.json', JSON.stringify({ hooks: { PostToolUse: [{ matcher: 'Bash', hooks: [{}] }] } }));
  expect(await isGrouped('rg text')).toBe(false);
});

describe.skipIf(process.platform === 'win32')('oracle_ask', () => {
  async function asking(box, env) {
    box.write('src/auth.js', '// The guard pattern: refuse early.\nfunction authMiddleware(request) {}\n');
    const agent = await box.agent({ env });
    return { agent, ask: (question) => agent.text('oracle_ask', { question }) };
  }

  test('answers its example questions', async () => {
    const box = sandbox();
    const { git } = npmProject(box);
    const { agent, ask } = await asking(box);
    expect(await ask('what changed?')).toMatch(/1 dirty: \?\? src\/auth.js\nLatest commits:\n\w+ Start the shop/);
    expect(await ask('are we ready to push?')).toMatch(
      /^Not ready: 1 file is not committed; not run on these files: npm test, npm run lint/,
    );
    expect(await ask('are tests passing?')).toMatch(/^No test run is known/);
    await agent.text('oracle_run', { commands: ['npm run lint', 'npm test'] });
    git('add', '.');
    git('commit', '-m', 'Add auth');
    expect(await ask('are we ready to push?')).toMatch(/^Ready.*\n.*clean\nnpm test passed .* on these very files/);
    expect(await ask('what changed?')).toMatch(/clean\nCommits since you last asked:\n\w+ Add auth$/);
    box.write('.env', 'other');
    expect(await ask('are we ready to push?')).toMatch(/^Not ready[^]*but ignored files have changed since/);
    box.write('src/sum.js', 'other');
    box.write('fixture.json', box.read('fixture.json'));
    const index = fs.readFileSync(box.path('.git/index'));
    await ask('what changed?');
    expect(fs.readFileSync(box.path('.git/index'))).toEqual(index);
    expect(await ask('are tests passing?')).toMatch(/passed .* but files have changed since/);
    expect(await ask("what's the tech stack?")).toMatch(/^Node \(npm\).*\nUses express\nFolders: src/);
    expect(await ask('find auth middleware')).toMatch(/src\/auth.js \(1\)\n2:function authMiddleware/);
    expect(await ask('explain this pattern')).toContain('1:// The guard pattern');
  });

  test.each([
    ['search', /^From chunkhound:\nsearch {"type":"semantic","query":"find auth"/],
    ['search_semantic', /^From chunkhound:\nsearch_semantic {"query":"find auth"/],
    ['crash', /^Searched for "auth":\nsrc\/auth.js/],
  ])('uses a stand-in for chunkhound that offers %s', async (tool, pattern) => {
    const box = sandbox();
    const sdk = (path) =>
      `require(${JSON.stringify(join(ROOT, 'node_modules/@modelcontextprotocol/sdk/dist/cjs', path))})`;
    const script = `#!${process.execPath}
      if (process.argv[2] !== 'mcp' || '${tool}' === 'crash') process.exit(1);
      const { ListToolsRequestSchema, CallToolRequestSchema } = ${sdk('types.js')};
      const server = new (${sdk('server/index.js')}.Server)({ name: 'x', version: '1' }, { capabilities: { tools: {} } });
      server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: '${tool}', inputSchema: { type: 'object' } }] }));
      server.setRequestHandler(CallToolRequestSchema, ({ params }) => ({ content: [{ type: 'text', text: params.name + ' ' + JSON.stringify(params.arguments) }] }));
      server.connect(new (${sdk('server/stdio.js')}.StdioServerTransport)());`;
    fs.chmodSync(box.write('../bin/chunkhound', script), 0o755);
    expect(await (await asking(box, { PATH: box.path('../bin') + delimiter + box.env.PATH })).ask('find auth')).toMatch(
      pattern,
    );
  });

  test('the key alone spends nothing; with the setting a stand-in for the model answers, and says so', async () => {
    const box = sandbox();
    const requests = [];
    const server = createServer(async (request, response) => {
      requests.push({
        url: request.url,
        key: request.headers['x-api-key'] ?? request.headers.authorization,
        ...(await json(request)),
      });
      response
        .writeHead(requests.length > 1 ? 500 : 200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ content: [{ type: 'text', text: 'Probably.' }] }));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    box.onClose(() => server.close());
    const { ask } = await asking(box, {
      ANTHROPIC_API_KEY: 'dummy',
      ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.address().port}`,
    });
    expect(await ask('should we refuse early?')).toMatch(/^Searched/);
    expect(requests).toEqual([]);
    await box.ok(['config', 'set', 'modelFallback', 'true']);
    expect(await ask('should we refuse early?')).toMatch(/^A model \(claude-haiku-4-5\) answered.*\nProbably\.$/);
    expect(requests).toMatchObject([
      { url: '/v1/messages', key: expect.stringContaining('dummy'), model: 'claude-haiku-4-5', max_tokens: 300 },
    ]);
    expect(await ask('should we refuse early?')).toMatch(/^The model did not answer.*Searched/);
  });
});
