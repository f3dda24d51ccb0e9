import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DIST, ROOT } from '../../scripts/sandbox.mjs';
import { findOutline, renderOutline } from '../../src/core/cache/outline/outline';
import { summariseFile } from '../../src/core/cache/outline/summary';
import { findSymbol } from '../../src/core/cache/outline/symbols';
import { refusal } from '../support/sandbox.mjs';

const outlineOf = (name, text) => findOutline(name, text, join(DIST, 'grammars'));

const SIGNATURES =
  'export interface A {\n  <T>(a: T): void\n  <T, U>(a: T, b: U): void\n  <T, U, V>(a: T, b: U, c: V): void\n}\n\n/** Next. */\nexport class B {\n  run() {}\n}\n';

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
  [
    'a.php',
    '<?php\n#[Entity]\nfinal class Cart\n{\n    public function total(): int\n    {\n    }\n}\nit("adds", function () {});\n',
    ['2-8 final class Cart', ' 5-7 public function total(): int', '9 it "adds"'],
  ],
  ['a.pl', 'sub one\n{\n  1;\n}\nsub two\n{\n  2;\n}\n', ['1-4 sub one', '5-8 sub two']],
  ['default.js', 'export default function (a) {\n  const local = 1;\n}\n', ['1-3 export default function (a)']],
  ['default.ts', 'export default class {\n  run() {}\n}\n', ['1-3 export default class', ' 2 run()']],
  [
    'a.test.ts',
    "describe('Cart', () => {\n  beforeEach(() => {});\n  it.each([1])('adds %i', async (n) => {\n    const local = /a/.test('a');\n  });\n  test.todo(`it's empty`);\n});\ncontext.on('x', () => {});\ntestAll('x', () => {});\n",
    ['1-7 describe "Cart"', ' 3-5 it.each "adds %i"', ' 6 test.todo "it\'s empty"'],
  ],
  [
    'a_spec.rb',
    'RSpec.describe Cart do\n  it "adds" do\n  end\nend\n',
    ['1-4 RSpec.describe "Cart"', ' 2-3 it "adds"'],
  ],
  [
    'a_test.go',
    'package a\nfunc TestA(t *testing.T) {\n\tt.Run("adds", func(t *testing.T) {})\n}\n',
    ['2-4 func TestA(t *testing.T)', ' 3 t.Run "adds"'],
  ],
])('%s', async (name, text, expected) => {
  expect(renderOutline(await outlineOf(name, text)).content.split('\n')).toEqual(expected);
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
    const [lines, { definitions }, open] = [text.split('\n'), await outlineOf(file, text), []];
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
  const outline = await outlineOf('a.ts', text);

  test('comes with its comment and its overloads, and can be qualified', () => {
    expect(findSymbol(outline, 'add', 'a.ts')).toEqual({ start: 2, end: 5, alsoAt: [] });
    expect(findSymbol(outline, 'B::run', 'a.ts')).toEqual({ start: 8, end: 9, alsoAt: [] });
  });

  test('that is ambiguous or missing is refused with the choices', () => {
    expect(() => findSymbol(outline, 'run', 'a.ts')).toThrow(refusal('ambiguous', 'A.run (6), B.run (9)'));
    expect(() => findSymbol(outline, 'ad', 'a.ts')).toThrow(
      expect.objectContaining({ suggestion: expect.stringContaining('"add"') }),
    );
  });
});

test.each([
  ['a prototype', 'a.c', 'int f(void);\nint g(void) {}\nint f(void) {}\n', 'f', 3, [1]],
  ['a method outside its class', 'a.cpp', 'class A {\n  int f();\n  int g();\n};\nint A::f() {}\n', 'A::f', 5, [2]],
  ['a struct and its impl', 'a.rs', 'struct S {}\nfn g() {}\nimpl S {}\n', 'S', 1, [3]],
  ['a type and a value', 'a.ts', 'type Id = 1;\nfunction g() {}\nconst Id = () => 1;\n', 'Id', 3, [1]],
  ['a heading that is repeated', 'a.md', '# Use\n# Other\n# Use\n', 'Use', 1, [3]],
  ['a title with dots', 'a.js', "it('a', f);\nit('reads a.b::c', f);\n", 'reads a.b::c', 2, []],
  ['a title under its group', 'a.js', "describe('A', () => {\n  it('x', f);\n});\nit('x', f);\n", 'A > x', 2, []],
  ['a title that was cut short', 'a.js', "it('a', f);\nit('is long', f);\n", '"is lo…', 2, []],
  ['a GoogleTest', 'a.cc', 'TEST(Cart, Adds) {}\nTEST(Cart, Sums) {}\n', 'Cart.Sums', 2, []],
])('%s can be read by name', async (_, name, text, symbol, line, otherLines) => {
  const alsoAt = otherLines.map((start) => ({ start, end: start }));
  expect(findSymbol(await outlineOf(name, text), symbol, name)).toEqual({ start: line, end: line, alsoAt });
});

describe('after a parse error', () => {
  test.each([
    [
      'signatures with no semicolons',
      'a.ts',
      SIGNATURES,
      ['1-5 export interface A', '8-10 export class B', ' 9 run()'],
    ],
    [
      'an open bracket',
      'a.py',
      'def a():\n    x = f(\n\ndef b():\n    pass\n\nclass C:\n    pass\n',
      ['4-5 def b()', '7-8 class C'],
    ],
    ['an open brace', 'a.go', 'package a\nfunc a() {\n\tif x {\n}\nfunc b() {\n}\n', ['2-4 func a()', '5-6 func b()']],
  ])('such as %s, what follows is found and the outline says that it is partial', async (_, name, text, expected) => {
    const rows = renderOutline(await outlineOf(name, text)).content.split('\n');
    expect(rows).toEqual(expect.arrayContaining(expected));
    expect(rows.at(-1)).toMatch(/^\[partial outline. Parsing failed at lines? \d/);
  });

  test('a symbol that is not found is not said to be undefined', async () => {
    const outline = await outlineOf('a.ts', SIGNATURES);
    expect(() => findSymbol(outline, 'C', 'a.ts')).toThrow(
      refusal('not_found', '"C" was not found in a.ts. Parsing failed at'),
    );
  });
});

test.each([
  ['exports', (name) => `export const ${name} = f();\n`, ''],
  ['declarators of one statement', (name) => `, ${name} = f()\n`, 'var first'],
])('twice as many %s take twice the work, not four times', async (_, line, opening) => {
  const { Node } = createRequire(import.meta.url)(join(DIST, 'grammars/tree-sitter.js'));
  const type = Object.getOwnPropertyDescriptor(Node.prototype, 'type');
  let looks = 0;
  Object.defineProperty(Node.prototype, 'type', {
    get() {
      looks++;
      return type.get.call(this);
    },
  });
  onTestFinished(() => Object.defineProperty(Node.prototype, 'type', type));
  const looksFor = async (length) => {
    looks = 0;
    await outlineOf('a.ts', opening + Array.from({ length }, (_, index) => line(`x${index}`)).join(''));
    return looks;
  };
  expect((await looksFor(400)) / (await looksFor(200))).toBeCloseTo(2, 1);
});

test('code that is too large to parse says so', async () => {
  const { caveat } = await outlineOf('a.ts', 'function f() {}\n'.repeat(140_000));
  expect(caveat).toContain('only its outermost blocks');
});

test.each([20, 100, 2000, 100_000])('a summary within %i characters accounts for every line', async (maxChars) => {
  const text = readFileSync(join(ROOT, 'node_modules/zod/src/v4/core/schemas.ts'), 'utf8');
  const lines = text.trimEnd().split('\n');
  const summary = summariseFile(text, (await outlineOf('a.ts', text)).definitions, maxChars);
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
