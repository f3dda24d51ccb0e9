import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DIST, ROOT } from '../../scripts/sandbox.mjs';
import { findDefinitions, findSymbol, renderOutline } from '../../src/core/cache/outline/outline';
import { summarise } from '../../src/core/cache/outline/summary';

const definitionsOf = (name, text) => findDefinitions(name, text, join(DIST, 'grammars'));

test.each([
  [
    'a.ts',
    "const x = require('x');\nexport const LIMIT = 5;\n@sealed\nexport class Cart<T> {\n  size = 0;\n  add = (item: T) => {\n    const local = 1;\n  };\n  total(\n    tax: number,\n  ): number {}\n}\ntype Id = string;\n",
    [
      '2 export const LIMIT = 5',
      '3-12 export class Cart<T>',
      ' 6-8 add = (item: T) =>',
      ' 9-11 total(tax: number): number',
      '13 type Id = string',
    ],
  ],
  [
    'a.tsx',
    'export const App = () => <p>é🎉</p>;\nfunction B() {}\n',
    ['1 export const App = () =>', '2 function B()'],
  ],
  [
    'a.py',
    'class A(B):\r\n    @cached\r\n    def f(self):\r\n        x = 1\r\n',
    ['1-4 class A(B)', ' 2-4 def f(self)'],
  ],
  [
    'a.go',
    'package a\ntype T struct {\n\tn int\n}\nfunc (t *T) Get() int {\n\treturn 1\n}\n',
    ['2-4 type T struct', '5-7 func (t *T) Get() int'],
  ],
  [
    'a.rs',
    'pub struct S;\nimpl Show for S {\n    fn show(&self) -> u8 { 1 }\n}\n',
    ['1 pub struct S', '2-4 impl Show for S', ' 3 fn show(&self) -> u8'],
  ],
  [
    'A.java',
    'class A {\n  @Override\n  public int size() { return 0; }\n}\n',
    ['1-4 class A', ' 2-3 public int size()'],
  ],
  [
    'a.c',
    'struct p { int x; };\nint count;\nchar *name(struct p *it);\nstatic int run(void)\n{\n}\n',
    ['1 struct p', '3 char *name(struct p *it)', '4-6 static int run(void)'],
  ],
  [
    'a.cpp',
    'namespace n {\ntemplate <class T>\nT Box::get() const { }\n}\n',
    ['1-4 namespace n', ' 2-3 template <class T> T Box::get() const'],
  ],
  ['a.cs', 'class A {\n  [Test]\n  void Run() { }\n}\n', ['1-4 class A', ' 2-3 void Run()']],
  [
    'a.rb',
    'class M\n  def self.go(a)\n    1\n  end\n  def idle\n  end\nend\n',
    ['1-7 class M', ' 2-4 def self.go(a)', ' 5-6 def idle'],
  ],
  ['a.md', '# One\n```\n# no\n```\n## Two\n\nThree\n=====\n', ['1-6 # One', ' 5-6 ## Two', '7-8 Three']],
  ['a.yml', 'build:\n  a: 1\ntest:\n  b: 2\n', ['1-2 build:', '3-4 test:']],
])('%s', async (name, text, expected) => {
  expect(renderOutline(await definitionsOf(name, text)).content.split('\n')).toEqual(expected);
});

test.each([
  ['typescript-eslint/dist/config-helper.js', 'config'],
  ['zod/src/v4/core/parse.ts', '_safeParse'],
  ['flatted/python/flatted.py', 'stringify'],
  ['flatted/golang/pkg/flatted/flatted.go', 'Stringify'],
  ['flatted/rust/src/lib.rs', 'stringify'],
])(
  'the installed %s defines %s, and each definition has its name on its line and lies inside its parent',
  async (file, name) => {
    const text = readFileSync(join(ROOT, 'node_modules', file), 'utf8');
    const [lines, definitions, open] = [text.split('\n'), await definitionsOf(file, text), []];
    expect(definitions.map((definition) => definition.name)).toContain(name);
    for (const definition of definitions) {
      expect(lines[definition.nameLine - 1]).toContain(definition.name);
      expect(definition.end).toBeLessThanOrEqual(open[definition.depth - 1]?.end ?? lines.length);
      open[definition.depth] = definition;
    }
  },
);

describe('symbol', async () => {
  const text =
    'x(); // not ours\n// Adds.\n// Twice.\nexport function add(a: 1): 1;\nexport function add(a) {}\nclass A { run() {} }\nclass B {\n  /** Runs. */\n  run() {}\n}\n';
  const definitions = await definitionsOf('a.ts', text);

  test('comes with its comment and its overloads, and can be qualified', () => {
    expect(findSymbol(definitions, 'add', 'a.ts')).toEqual({ start: 2, end: 5 });
    expect(findSymbol(definitions, 'B::run', 'a.ts')).toEqual({ start: 8, end: 9 });
  });

  test('that is ambiguous or missing is refused with the choices', () => {
    expect(() => findSymbol(definitions, 'run', 'a.ts')).toThrow('A.run (6), B.run (9)');
    expect(() => findSymbol(definitions, 'ad', 'a.ts')).toThrow(
      expect.objectContaining({ suggestion: expect.stringContaining('"add"') }),
    );
  });
});

test.each([100, 2000, 100_000])('a summary within %i characters accounts for every line', async (maxChars) => {
  const text = readFileSync(join(ROOT, 'node_modules/zod/src/v4/core/schemas.ts'), 'utf8');
  const lines = text.trimEnd().split('\n');
  const summary = summarise(text, await definitionsOf('a.ts', text), maxChars);
  let next = 1;
  for (const row of summary.split('\n')) {
    const [, from, to = from] = /^\[(\d+)(?:-(\d+))? left out\]$/.exec(row) ?? /^(\d+)\t/.exec(row);
    if (!row.startsWith('[')) expect(row).toContain(lines[from - 1].slice(0, 200));
    expect(Number(from)).toBe(next);
    next = Number(to) + 1;
  }
  expect(next - 1, 'the last line accounted for').toBe(lines.length);
  expect(summary.length).toBeLessThanOrEqual(maxChars);
});
