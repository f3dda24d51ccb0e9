import type { Node } from '@vscode/tree-sitter-wasm';
import { abbreviate, oneLine } from '../../base/text';
import { MAX_SIGNATURE_LENGTH, type Definition, type Heading } from './definition';
import type { Language } from './languages';
import { testOf } from './testTitles';

/** Nodes that belong to the one definition in them: `export`, decorators, `const`, `template <…>`. */
const WRAPPERS =
  /^(export_statement|ambient_declaration|expression_statement|decorated_definition|template_declaration|(lexical|variable|type|const|var)_declaration)$/;
const ANONYMOUS_FUNCTIONS = ['arrow_function', 'function_expression'];
const FUNCTION_VALUES = /^(arrow_function|function_expression|generator_function|class)$/;
const BINDINGS =
  /^(variable_declarator|assignment|assignment_expression|pair|(public_)?field_definition|(const|var)_spec)$/;
const BEFORE_A_DEFINITION = /comment$|^(attribute_item|decorator)$/;

const GOOGLE_TEST = /^(?:TYPED_)?TEST(?:_[FP])?\((\w+), ?(\w+)\)$/;

/** The types of node that `definitionsIn` needs. */
export const typesOf = ({ functions, containers, others, call }: Language): string[] => [
  ...functions,
  ...containers,
  ...others,
  ...ANONYMOUS_FUNCTIONS,
  'class',
  ...(call ? [call] : []),
];

/** `nodes` are in the order of the text, each before those inside it. */
export function definitionsIn(nodes: Node[], text: string, language: Language): Definition[] {
  const definitions: Definition[] = [];
  const open: { endIndex: number; isCode: boolean; definition?: Definition; isBroken?: boolean }[] = [];
  for (const node of nodes) {
    while ((open.at(-1)?.endIndex ?? Infinity) <= node.startIndex) open.pop();
    // A function that lacks a closing bracket does not own the unindented definitions after it.
    for (let last = open.at(-1); last?.isBroken && withWrappers(node).startPosition.column === 0; last = open.at(-1)) {
      if (last.definition) last.definition.end = node.startPosition.row;
      open.pop();
    }
    const around = open.at(-1);
    const heading = testOf(node, text, language) ?? headingOf(node, text, language, around);
    if (!heading) {
      if (ANONYMOUS_FUNCTIONS.includes(node.type))
        open.push({ endIndex: node.endIndex, isCode: true, definition: around?.definition });
      continue;
    }
    const { names, nameNode, signature, isCode, hasBody } = heading;
    const outer = around?.definition;
    const whole = withWrappers(node);
    const definition: Definition = {
      name: names.at(-1) ?? '',
      qualifiedName: [...(outer ? [outer.qualifiedName] : []), ...names].join('.'),
      signature: abbreviate(signature, MAX_SIGNATURE_LENGTH),
      depth: outer ? outer.depth + 1 : 0,
      start: whole.startPosition.row + 1,
      end: lastLineOf(whole),
      nameLine: nameNode.startPosition.row + 1,
      commentStart: commentStartOf(whole, text),
      hasBody,
    };
    definitions.push(definition);
    open.push({ endIndex: node.endIndex, isCode, definition, isBroken: isCode && node.hasError });
  }
  return definitions;
}

function headingOf(node: Node, text: string, language: Language, around?: { isCode: boolean }): Heading | undefined {
  const { type, startIndex } = node;
  if (type === language.call) return undefined;
  const isValue = FUNCTION_VALUES.test(type) && !language.containers.includes(type);
  const textBefore = text.slice(Math.max(0, startIndex - 20), startIndex);
  if (isValue && !textBefore.trimEnd().endsWith('export default')) return undefined;

  const value = BINDINGS.test(type) ? (node.childForFieldName('value') ?? node.childForFieldName('right')) : undefined;
  const callable = isValue ? node : value && FUNCTION_VALUES.test(value.type) ? value : undefined;
  const isCode = language.functions.includes(type) || (callable !== undefined && callable.type !== 'class');
  const isLocal = !callable && language.others.includes(type) && around?.isCode;
  const nameNode = isValue ? node : isLocal ? undefined : nameOf(node);
  if (!nameNode || !(callable ?? isWorthListing(node, around !== undefined))) return undefined;

  const body = (callable ?? node).childForFieldName('body');
  const heading = text.slice(
    headingStart(withWrappers(node)),
    Math.min(body?.startIndex ?? node.endIndex, startIndex + 4000),
  );
  const isAllHeading = body ? !node.hasError || body.hasError : isCode || /declaration$/.test(type);
  const firstPart = isAllHeading ? heading : heading.split('\n', 1).join('');
  const signature = oneLine(firstPart.replace(/\/\*[^]*?(\*\/|$)|\n\s*(#.*|\/\/.*|end$)/g, ''))
    .replace(/\s*[{:;=]$/, '')
    .replace(/\( /g, '(')
    .replace(/,? \)/g, ')');
  const receiver = node.childForFieldName('receiver')?.descendantsOfType('type_identifier')[0]?.text;
  const name = isValue ? 'default' : nameNode.text.replace(/<.*/s, '');
  const names = GOOGLE_TEST.exec(signature)?.slice(1) ?? [...(receiver ? [receiver] : []), ...name.split(/::|\./)];
  return { names, nameNode, signature, isCode, hasBody: body !== null };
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
  const hasTwin = (side: 'previousNamedSibling' | 'nextNamedSibling') => {
    let sibling = node[side];
    while (sibling?.type === 'comment') sibling = sibling[side];
    return sibling?.type === node.type;
  };
  const isWrapped =
    parent && WRAPPERS.test(parent.type) && !hasTwin('previousNamedSibling') && !hasTwin('nextNamedSibling');
  return isWrapped ? withWrappers(parent) : node;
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
  while (before && BEFORE_A_DEFINITION.test(before.type) && lastLineOf(before) >= line - 1) {
    const endsOtherCode = text.slice(before.startIndex - before.startPosition.column, before.startIndex).trim() !== '';
    if (endsOtherCode) break;
    line = before.startPosition.row + 1;
    before = before.previousSibling;
  }
  return line;
}
