import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import type { Outline } from './definition';
import type { Language } from './languages';
import { definitionsIn, typesOf } from './nodes';

type Node = TreeSitter.Node;

const MAX_ERRORS_NAMED = 5;

let library: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<string, Promise<TreeSitter.Parser>>();

/** Loaded from `folder` on first use, since most sessions never ask for an outline. */
async function loadParser(folder: string, grammar: string): Promise<TreeSitter.Parser> {
  library ??= (async () => {
    const loaded = createRequire(join(folder, 'any.js'))('./tree-sitter.js') as typeof TreeSitter;
    await loaded.Parser.init();
    return loaded;
  })();
  const treeSitter = await library;
  return new treeSitter.Parser().setLanguage(
    await treeSitter.Language.load(join(folder, `tree-sitter-${grammar}.wasm`)),
  );
}

export async function parseOutline(text: string, language: Language, grammarFolder: string): Promise<Outline> {
  const loading = parsers.get(language.grammar) ?? loadParser(grammarFolder, language.grammar);
  parsers.set(language.grammar, loading);
  const parser = await loading;
  const trees: TreeSitter.Tree[] = [];
  const parse = (part?: TreeSitter.Range) => {
    const tree = parser.parse(text, null, { includedRanges: part && [part] });
    if (!tree) throw new Error('The parser gave up.');
    trees.push(tree);
    return tree.rootNode;
  };
  const nodesIn = (root: Node) =>
    root.descendantsOfType(typesOf(language)).filter((node): node is Node => node?.isNamed === true);
  try {
    const root = parse();
    if (!root.hasError) return { definitions: definitionsIn(nodesIn(root), text, language) };

    // An error can swallow all that follows it, so each block near one is parsed again by itself.
    const blocks = blocksWithErrors(root, text).map((range) => ({ range, root: parse(range) }));
    const byPlace = new Map(
      [root, ...blocks.flatMap((block) => (block.root.hasError ? [] : [block.root]))]
        .flatMap(nodesIn)
        .map((node) => [`${node.startIndex} ${node.type}`, node]),
    );
    const nodes = [...byPlace.values()].sort((a, b) => a.startIndex - b.startIndex || b.endIndex - a.endIndex);
    const definitions = definitionsIn(nodes, text, language);

    // An error can also close a definition early.
    const lastLines = new Map(blocks.map(({ range }) => [range.startPosition.row + 1, range.endPosition.row + 1]));
    for (const definition of definitions)
      definition.end = Math.max(definition.end, lastLines.get(definition.start) ?? 0);
    return { definitions, caveat: describeErrors(root) };
  } finally {
    for (const tree of trees) tree.delete();
  }
}

/** A block runs from one unindented word to its last line of code before the next. */
function blocksWithErrors(root: Node, text: string): TreeSitter.Range[] {
  const blocks: TreeSitter.Range[] = [];
  let index = 0;
  let isOpen = false;
  text.split('\n').forEach((line, row) => {
    const end = { endIndex: index + line.length, endPosition: { row, column: line.length } };
    const token = /^[\w@]/.test(line) && !/^(end|else)\b/.test(line) ? root.descendantForIndex(index, index + 1) : null;
    if (token && !/string|comment|heredoc|text/.test(token.type)) {
      let top = token;
      while (top.parent?.parent) top = top.parent;
      isOpen = top.hasError || root.isError;
      if (isOpen) blocks.push({ startIndex: index, startPosition: { row, column: 0 }, ...end });
    } else if (isOpen && /^(\s+[^\s*]|[\w{}()\]])/.test(line)) Object.assign(blocks.at(-1) ?? {}, end);
    index += line.length + 1;
  });
  return blocks;
}

function describeErrors(root: Node): string {
  const lines = new Set<number>();
  for (const pending = [root]; lines.size <= MAX_ERRORS_NAMED;) {
    const node = pending.pop();
    if (!node) break;
    const faulty = node.isError ? [] : node.children.filter((child): child is Node => child?.hasError === true);
    if (faulty.length === 0) lines.add(node.startPosition.row + 1);
    for (const child of faulty.reverse()) pending.push(child);
  }
  const named = [...lines].slice(0, MAX_ERRORS_NAMED).join(', ');
  return `Parsing failed at ${lines.size > 1 ? 'lines' : 'line'} ${named}${lines.size > MAX_ERRORS_NAMED ? ' and more' : ''}, so definitions may be missing.`;
}
