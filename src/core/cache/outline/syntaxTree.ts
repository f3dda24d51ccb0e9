import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { abbreviate, oneLine } from '../../base/text';
import { MAX_SIGNATURE_LENGTH, type Definition } from './definition';
import type { Language } from './languages';

type Node = TreeSitter.Node;

const MAX_PARSE_MS = 5000;
/** Nodes that belong to the one definition in them: `export`, decorators, `const`, `template <…>`. */
const WRAPPERS =
  /^(export_statement|ambient_declaration|expression_statement|decorated_definition|template_declaration|(lexical|variable|type|const|var)_declaration)$/;
const ANONYMOUS_FUNCTIONS = ['arrow_function', 'function_expression'];
const FUNCTION_VALUES = /^(arrow_function|function_expression|generator_function|class)$/;
const BINDINGS =
  /^(variable_declarator|assignment|assignment_expression|pair|(public_)?field_definition|(const|var)_spec)$/;
const BEFORE_A_DEFINITION = /comment$|^(attribute_item|decorator)$/;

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

/** Undefined if the text takes too long to parse. */
export async function parseDefinitions(
  text: string,
  language: Language,
  grammarFolder: string,
): Promise<Definition[] | undefined> {
  const loading = parsers.get(language.grammar) ?? loadParser(grammarFolder, language.grammar);
  parsers.set(language.grammar, loading);
  const parser = await loading;
  const deadline = performance.now() + MAX_PARSE_MS;
  parser.reset();
  const tree = parser.parse(text, null, { progressCallback: () => performance.now() > deadline });
  try {
    return tree ? collect(tree.rootNode, text, language) : undefined;
  } finally {
    tree?.delete();
  }
}

function collect(root: Node, text: string, { functions, containers, others }: Language): Definition[] {
  const definitions: Definition[] = [];
  const open: { endIndex: number; isCode: boolean; definition?: Definition }[] = [];
  const types = [...functions, ...containers, ...others, ...ANONYMOUS_FUNCTIONS];
  for (const node of root.descendantsOfType(types)) {
    if (!node?.isNamed) continue;
    while ((open.at(-1)?.endIndex ?? Infinity) <= node.startIndex) open.pop();
    if (ANONYMOUS_FUNCTIONS.includes(node.type)) {
      open.push({ endIndex: node.endIndex, isCode: true });
      continue;
    }
    const value = node.childForFieldName('value') ?? node.childForFieldName('right');
    const callable = BINDINGS.test(node.type) && value && FUNCTION_VALUES.test(value.type) ? value : undefined;
    const isCode = functions.includes(node.type) || (callable !== undefined && callable.type !== 'class');
    const name = callable || !(others.includes(node.type) && open.at(-1)?.isCode) ? nameOf(node) : undefined;
    if (!name || !(callable ?? isWorthListing(node, open.length > 0))) continue;

    const outer = open.flatMap(({ definition }) => definition ?? []);
    const whole = withWrappers(node);
    const body = (callable ?? node).childForFieldName('body');
    const heading = text.slice(
      headingStart(whole),
      Math.min(body?.startIndex ?? node.endIndex, node.startIndex + 4000),
    );
    const firstPart = body || isCode || /declaration$/.test(node.type) ? heading : heading.split('\n', 1).join('');
    const receiver = node.childForFieldName('receiver')?.descendantsOfType('type_identifier')[0]?.text;
    const scoped = [outer.at(-1)?.qualifiedName, receiver, name.text.replace(/<.*/s, '').replaceAll('::', '.')]
      .filter(Boolean)
      .join('.');
    const definition: Definition = {
      name: scoped.slice(scoped.lastIndexOf('.') + 1),
      qualifiedName: scoped,
      signature: abbreviate(
        oneLine(firstPart.replace(/\/\*[^]*?(\*\/|$)|\n\s*(#.*|\/\/.*|end$)/g, ''))
          .replace(/\s*[{:;=]$/, '')
          .replace(/\( /g, '(')
          .replace(/,? \)/g, ')'),
        MAX_SIGNATURE_LENGTH,
      ),
      depth: outer.length,
      start: whole.startPosition.row + 1,
      end: lastLineOf(whole),
      nameLine: name.startPosition.row + 1,
      commentStart: commentStartOf(whole, text),
    };
    definitions.push(definition);
    open.push({ endIndex: node.endIndex, isCode, definition });
  }
  return definitions;
}

function nameOf(node: Node): Node | undefined {
  const fields = node.type === 'impl_item' ? ['type'] : ['name', 'declarator', 'left', 'key', 'property', 'operator'];
  let name = fields.map((field) => node.childForFieldName(field)).find(Boolean) ?? undefined;
  // C wraps a name in the pointers and parameters around it.
  while (name?.type.endsWith('declarator'))
    name = name.childForFieldName('declarator') ?? name.lastNamedChild ?? undefined;
  return name && !/pattern/.test(name.type) ? name : undefined;
}

/** Leaves out what only looks like a definition: a use of a struct, a field, an assignment, an import. */
function isWorthListing(node: Node, isNested: boolean): boolean {
  if (node.type.endsWith('_specifier')) return node.childForFieldName('body') !== null;
  if (/^(field_)?declaration$/.test(node.type))
    return node.childForFieldName('declarator')?.descendantsOfType('function_declarator').length !== 0;
  if (/^(assignment_expression|pair|(public_)?field_definition)$/.test(node.type)) return false;
  return (
    !BINDINGS.test(node.type) ||
    !(isNested || /^require\(/.test(node.childForFieldName('value')?.text.slice(0, 10) ?? ''))
  );
}

function withWrappers(node: Node): Node {
  const { parent } = node;
  const isAlone = parent?.namedChildren.filter((child) => child?.type === node.type).length === 1;
  return parent && WRAPPERS.test(parent.type) && isAlone ? withWrappers(parent) : node;
}

/** Past any decorators and annotations. */
function headingStart(node: Node): number {
  const first = node.children.find(
    (child) => child && !/^(decorator|attribute_list|comment|(marker_)?annotation)$/.test(child.type),
  );
  return first?.type === 'modifiers'
    ? Math.max(headingStart(first), first.startIndex)
    : (first?.startIndex ?? node.endIndex);
}

const lastLineOf = ({ endPosition: { row, column } }: Node) => (column === 0 ? row : row + 1);

function commentStartOf(node: Node, text: string): number {
  let line = node.startPosition.row + 1;
  // The first member of a body may find its comment outside that body.
  let before = node.previousSibling ?? node.parent?.previousSibling;
  for (
    ;
    before && BEFORE_A_DEFINITION.test(before.type) && lastLineOf(before) >= line - 1;
    before = before.previousSibling
  ) {
    const endsOtherCode = text.slice(before.startIndex - before.startPosition.column, before.startIndex).trim() !== '';
    if (endsOtherCode) break;
    line = before.startPosition.row + 1;
  }
  return line;
}
