import { parseTree, type JSONPath, type Node } from 'jsonc-parser';
import { Refusal } from '../base/errors';

// jsonc-parser's own edits reformat the lines around them. These change only their own characters,
// and removing what was added gives back the very same text.

const treeOf = (text: string) => parseTree(text, [], { allowTrailingComma: true });
const splice = (text: string, from: number, to: number, added = '') => text.slice(0, from) + added + text.slice(to);
const endOf = (node: Node) => node.offset + node.length;
const replaceNode = (text: string, node: Node, source: string) => splice(text, node.offset, endOf(node), source);

/** One step of the file's indentation. */
const indentStepOf = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';

/** `newLine` is the line break and the indentation of the value's neighbours. Without one, it all goes on one line. */
const spell = (text: string, value: unknown, newLine: string) =>
  JSON.stringify(value, null, newLine && indentStepOf(text)).replaceAll('\n', newLine);

const spellMember = (text: string, key: JSONPath[number] | undefined, value: unknown, newLine: string) =>
  `${newLine}${typeof key === 'string' ? `${JSON.stringify(key)}: ` : ''}${spell(text, value, newLine)}`;

/** A value that took several lines still does. */
function spellInPlaceOf(text: string, node: Node, value: unknown): string {
  const lineBreak = /\r?\n/.exec(text.slice(node.offset, endOf(node)))?.[0];
  return spell(text, value, lineBreak ? lineBreak + indentAt(text, node.offset) : '');
}

/** Of a key that is repeated, the last counts, as it does for whoever reads the file. */
const nodeAt = (root: Node | undefined, path: JSONPath) =>
  path.reduce<Node | undefined>((node, key) => {
    if (typeof key === 'number') return node?.type === 'array' ? node.children?.[key] : undefined;
    const members = node?.type === 'object' ? node.children : undefined;
    return members?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
  }, root);

/** Sets the value at `path`, making the objects above it. A last step of 0 adds to the front of an array. */
export function setJsonValue(text: string, path: JSONPath, value: unknown): string {
  const root = treeOf(text);
  if (!root) return setJsonValue(`${text}${/(^|\n)$/.test(text) ? '' : '\n'}{\n}\n`, path, value);
  const parentPath = path.slice(0, -1);
  const key = path.at(-1) ?? '';
  const parent = nodeAt(root, parentPath);
  if (!parent) return setJsonValue(text, parentPath, typeof key === 'number' ? [value] : { [key]: value });
  if (parent.type !== (typeof key === 'number' ? 'array' : 'object')) {
    throw new Refusal(
      'invalid_settings',
      `"${parentPath.join('.')}" has an unexpected type in the settings.`,
      'Nothing was changed.',
    );
  }
  const existing = typeof key === 'string' && nodeAt(parent, [key]);
  if (existing) return replaceNode(text, existing, spellInPlaceOf(text, existing, value));

  // The new member goes first, where it needs no comma added to a line of the user's.
  const inside = parent.offset + 1;
  const [first] = parent.children ?? [];
  const lineBreak = /\r?\n/.exec(text.slice(inside, first?.offset ?? endOf(parent)))?.[0];
  const indent = first ? indentAt(text, first.offset) : indentAt(text, parent.offset) + indentStepOf(text);
  const member = spellMember(text, key, value, lineBreak ? lineBreak + indent : '');
  return splice(text, inside, inside, `${member}${first ? ',' : ''}`);
}

export function replaceJsonValue(text: string, path: JSONPath, value: unknown): string {
  const node = nodeAt(treeOf(text), path);
  return node ? replaceNode(text, node, spellInPlaceOf(text, node, value)) : text;
}

/** Like `setJsonValue`, but a new member or item goes last, for a file in which the order counts. */
export function appendJsonValue(text: string, path: JSONPath, value: unknown): string {
  const key = path.at(-1);
  const parent = nodeAt(treeOf(text), path.slice(0, -1));
  const last = parent?.type === (typeof key === 'number' ? 'array' : 'object') ? parent.children?.at(-1) : undefined;
  if (!last) return setJsonValue(text, path, value);
  const gap = /\r?\n[ \t]*$/.exec(text.slice(0, last.offset))?.[0] ?? '';
  const end = endOf(last);
  return splice(text, end, end, `,${spellMember(text, key, value, gap)}`);
}

/** The value at `path` as it is spelled in the text, if there is one. */
export function jsonSourceAt(text: string, path: JSONPath): string | undefined {
  const node = nodeAt(treeOf(text), path);
  return node && text.slice(node.offset, endOf(node));
}

/** Puts back what `jsonSourceAt` gave, in place of the value that is there now. */
export function restoreJsonSource(text: string, path: JSONPath, source: string): string {
  const node = nodeAt(treeOf(text), path);
  return node ? replaceNode(text, node, source) : text;
}

export function removeJsonValue(text: string, path: JSONPath): string {
  const value = nodeAt(treeOf(text), path);
  const member = value?.parent?.type === 'property' ? value.parent : value;
  const holder = member?.parent;
  const siblings = holder?.children;
  if (!member || !holder || !siblings) return text;
  const commaAfter = (node: Node) => {
    const gap = /^(?:\s|\/\/.*[\r\n]|\/\*(?:[^*]|\*(?!\/))*\*\/)*,/.exec(text.slice(endOf(node)));
    return gap ? endOf(node) + gap[0].length - 1 : undefined;
  };
  const previous = siblings[siblings.indexOf(member) - 1];
  // The comma that came with the member is right beside it, or right after the one before.
  const ownComma = commaAfter(member);
  const comma = ownComma === endOf(member) ? ownComma : ((previous && commaAfter(previous)) ?? ownComma);
  const before = text.slice(previous ? endOf(previous) : holder.offset, member.offset);
  // The line break before the member goes with it, unless it ends a comment and the member's line goes on.
  const keepsBreak = /\/\/.*\r?\n[ \t]*$/.test(before) && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const from = member.offset - (keepsBreak ? 0 : (/\r?\n[ \t]*$/.exec(before)?.[0].length ?? 0));
  // The later of the two is cut first, so that the other stays where it is.
  if (comma === undefined) return splice(text, from, endOf(member));
  if (comma > from) return splice(splice(text, comma, comma + 1), from, endOf(member));
  return splice(splice(text, from, endOf(member)), comma, comma + 1);
}
