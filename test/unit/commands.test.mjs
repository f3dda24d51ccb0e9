import fc from 'fast-check';
import { constants, tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { commandRule } from '../../src/clients/claude/permissions';
import { assertAllowed } from '../../src/core/cache/commands/allowlist';
import { checksTheSame, isTestCommand, writesOutput } from '../../src/core/cache/commands/commandKinds';
import { joinCommand, splitCommand } from '../../src/core/workspace/commandLine';
import { condense } from '../../src/core/cache/commands/output';
import { topicOf } from '../../src/core/cache/project/questions';
import { groupByFile } from '../../src/core/cache/search/grouping';
import { captureProcess } from '../../src/core/workspace/runProcess';
import { refusal } from '../support/sandbox.mjs';

const check = (text) => () =>
  assertAllowed(splitCommand(text), ['npm run e2e', 'make docs'], '/project/app', '/project');

test.each([
  'pytest -k "not (a or b)"',
  "go test -run '/adds$/' ./...",
  'npm test -- --grep x',
  'npm run lint',
  'eslint ../lib',
  'npm test -s',
  'npm run test:fixtures',
  ...[
    'npm run e2e',
    'make docs V=1',
    'bun run test',
    'bun test',
    'vitest run',
    'npx vitest run',
    'npm run test',
    'yarn test',
  ],
  ...[
    'make test',
    'make -j4 lint test',
    'node --test',
    'node --test --import tsx test/a.ts',
    'prettier --check .',
    'npm run build',
  ],
  ...[
    'pnpm -r test',
    'pnpm --filter web run typecheck',
    'yarn workspace web test:unit',
    'yarn jest',
    'pnpm exec tsc --noEmit',
  ],
  ...['python3 -m pytest', 'uv run pytest', 'poetry run python -m unittest', 'cargo fmt --check', 'golangci-lint run'],
  ...[
    'uv run --frozen pytest',
    '.venv/bin/pytest',
    './node_modules/.bin/vitest run',
    'npm run -s lint',
    'npm -w web test',
  ],
])('%s is allowed', (text) => expect(check(text)).not.toThrow());

test.each([
  ['tsc-cleanup', 'not_allowed'],
  ['npm testx', 'not_allowed'],
  ...[
    'npm run deploy',
    'npm run test:watch',
    'yarn add left-pad',
    'pnpm dlx vitest',
    'pnpm exec rm',
    'npx -p x vitest',
    'bun x.ts',
  ]
    .concat([
      'make',
      'make test install',
      'make test SHELL=x',
      'make -f x test',
      'node a.js',
      'node --test -e 1',
      'prettier .',
    ])
    .concat(['node --test --import=data:text/javascript,1', 'python -m pip install x', 'uv run --with x pytest'])
    .concat(['.venv/bin/pip install x', 'node_modules/.bin/../x/vitest', 'npm -w web run deploy'])
    .map((text) => [text, 'not_allowed']),
  ['python -m pytest -o a=b', 'not_allowed', /-o is refused/],
  ['pylint --init-hook=x a.py', 'not_allowed', /--init-hook is refused/],
  ['A=1 pytest', 'not_allowed'],
  ['npm test; rm x', 'invalid_command', /";" is refused/],
  ['pytest $(id)', 'invalid_command', /"\$" is refused/],
  ['pytest\nrm x', 'invalid_command', /is refused/],
  ['pytest "open', 'invalid_command', /not closed/],
  ['go test -exec=sh', 'not_allowed', /-exec is refused/],
  ['go build --toolexec x', 'not_allowed', /--toolexec is refused/],
  ['npm test --prefix x', 'not_allowed', /--prefix is refused/],
  ['npm test --script-sh=x', 'not_allowed', /would go to npm itself/],
  ['cargo test --config x', 'not_allowed', /--config is refused/],
  ['pytest ../../other', 'not_allowed', /outside the project/],
  ['eslint --config=/etc/x.js', 'not_allowed', /outside the project/],
  ['pytest -c/etc/x', 'not_allowed', /outside the project/],
])('%j is refused', (text, code, words) => expect(check(text)).toThrow(refusal(code, words)));

test('any words survive being joined and split', () => {
  const word = fc.string({ unit: fc.constantFrom(...'ab \'"\\$;\n(é') });
  fc.assert(
    fc.property(
      fc.array(word, { minLength: 1 }),
      (words) => void expect(splitCommand(joinCommand(words))).toEqual(words),
    ),
    { seed: 5 },
  );
});

test.each([
  ['pytest tests\\', ['pytest', 'tests\\']],
  ['pytest a\\ ', ['pytest', 'a ']],
  ['pytest \\\n  -x\r\n', ['pytest', '-x']],
])('%j is split into %j', (text, words) => expect(splitCommand(text)).toEqual(words));

test.each([
  ['tsc', true],
  ['tsc --noEmit', false],
  ['go build ./...', true],
  ['cargo build', true],
  ['eslint . --fix', true],
  ['ruff format', true],
  ['ruff format --check', false],
  ['go test ./...', false],
  ['npm test -- -u', true],
  ['npx tsc', true],
  ['npm run build-prod', true],
  ['make lint test build', true],
  ['pnpm --filter web build', true],
])('%s is run for its output: %s', (text, expected) => expect(writesOutput(splitCommand(text))).toBe(expected));

test.each([
  ['Bash', true],
  ['Bash(npm test:*)', true],
  ['Bash(npm *)', true],
  ['Bash(* --watch)', true],
  ['Bash(npm test)', false],
  ['Bash(npm t:*)', false],
])('%s covers "npm test -- --watch": %s', (rule, expected) =>
  expect(commandRule('deny', rule).covers('npm test -- --watch')).toBe(expected),
);

test.each([
  ['what changed?', 'changes'],
  ['are we ready to push?', 'readiness'],
  ['are tests passing?', 'tests'],
  ["what's the tech stack?", 'stack'],
  ['find auth middleware', 'code'],
  ['explain this pattern', 'code'],
  ['where is the test helper?', 'code'],
  ['how does status work?', 'code'],
  ['what does the merge function do?', 'code'],
  ['what is this?', 'stack'],
  ['the latest specials', 'other'],
  ['Are the tests in the auth module passing?', 'tests'],
  ['do the handler tests pass?', 'tests'],
  ['where are failing tests reported?', 'code'],
  ['show me the diff', 'diff'],
  ['show me the diff function', 'code'],
  ['show me the function that computes the diff', 'code'],
  ['show me the diff of src/a.ts', 'diff'],
  ['is the auth module ready to push?', 'readiness'],
])('"%s" is about %s', (question, topic) => expect(topicOf(question)).toBe(topic));

test('the original can be rebuilt from any grouped search output', () => {
  /** As a reader of ripgrep's heading format would. */
  const rebuild = (grouped) => {
    const rows = [];
    let heading;
    const lines = grouped.split('\n');
    lines.forEach((line, at) => {
      if (line === '') heading = undefined;
      else if (heading !== undefined)
        rows.push(line === '--' ? line : heading + (/^\d+-/.test(line) ? '-' : ':') + line);
      else if (lines[at + 1]) heading = line;
      else rows.push(line);
    });
    return rows.join('\n');
  };
  const name = fc
    .constantFrom('a.ts', 'a b.ts', 'v-1-2.ts', 'x:1:y.ts', '2026-01-01.log', '--', 'é[id].tsx', 'Makefile')
    .map((end) => `src/some/deep/folder/${end}`);
  const text = fc
    .string({ unit: fc.constantFrom('a', ' ', ':', '-', '7', '/', '.ts', '\r'), maxLength: 8 })
    .map((start) => `${start}.`);
  const row = fc.record({ text, kind: fc.constantFrom(':', ':', '-', '--', 'noise') });
  let grouped = 0;
  const property = (files, isNumbered) => {
    const output = files
      .flatMap(([path, rows]) =>
        rows.map(
          ({ text, kind }, at) =>
            ({ '--': '--', noise: `grep: ${path}: Is a directory` })[kind] ??
            `${path}${kind}${isNumbered ? `${at + 1}${kind}` : ''}${text}`,
        ),
      )
      .join('\n');
    const result = groupByFile(output);
    if (result === undefined) return;
    grouped++;
    expect(rebuild(result)).toBe(output);
    expect(output.length - result.length).toBeGreaterThanOrEqual(200);
  };
  fc.assert(
    fc.property(
      fc.array(fc.tuple(name, fc.array(row, { minLength: 6, maxLength: 15 })), { minLength: 1, maxLength: 5 }),
      fc.boolean(),
      property,
    ),
    { seed: 5, numRuns: 1500 },
  );
  expect(grouped).toBeGreaterThan(300);
});

test('lines that look like progress go only from output that is too long, and that counts as a cut', () => {
  const text = 'Checking totals: expected 3, got 4\n72% is below the threshold\ndone';
  expect(condense(text, 100)).toEqual({ text, isCut: false });
  expect(condense(text, 20)).toEqual({ text: 'done', isCut: true });
});

test.each([
  ['npm test', 'npm run test -s', true],
  ['npm test', 'yarn test', true],
  ['pytest', 'python -m pytest -q --tb=short', true],
  ['go test ./...', 'go test -race -count=1 ./...', true],
  ['ruff check', 'ruff check .', true],
  ['bun run test', 'bun test', false],
  ['npm test', 'npm test -- a.test.js', false],
  ['pytest', 'pytest --version', false],
  ['pytest', 'pytest --lf', false],
  ['pytest', 'pytest -v', true],
  ['npm test', 'npm test -- -v', false],
  ['pytest', 'pytest -k auth', false],
  ['go test ./...', 'go test .', false],
])('%s is covered by %s: %s', (check, run, expected) =>
  expect(checksTheSame(splitCommand(run), splitCommand(check))).toBe(expected),
);

test.each([
  ['pytest tests/a.py', true],
  ['npx vitest run', true],
  ['node --test', true],
  ['pytest --version', false],
  ['pytest --collect-only', false],
  ['npm run lint', false],
])('%s runs tests: %s', (text, expected) => expect(isTestCommand(splitCommand(text))).toBe(expected));

test.skipIf(process.platform === 'win32').each(['TERM', 'ALRM', 'USR2'])(
  'a command that SIG%s ends has the exit code that a shell gives it',
  async (name) => {
    const options = { cwd: tmpdir(), env: {}, timeoutMs: 60_000 };
    const { exitCode } = await captureProcess('/bin/sh', ['-c', `kill -${name} $$`], options);
    expect(exitCode).toBe(128 + constants.signals[`SIG${name}`]);
  },
);
