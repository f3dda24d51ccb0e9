import type { Node } from '@vscode/tree-sitter-wasm';
import { oneLine } from '../../base/text';
import type { Heading } from './definition';
import type { Language } from './languages';

const FUNCTIONS = String.raw`(?:(?:Deno|RSpec|t)\.)?[fx]?(?:describe|context|suite|feature|it|test|specify|scenario)|t\.Run`;
const MODIFIERS =
  'describe|only|skip|todo|each|for|skipIf|runIf|fails|failing|fixme|concurrent|sequential|serial|parallel';
const CALLEE = new RegExp(String.raw`^(?:${FUNCTIONS})(?:\.(?:${MODIFIERS}))*(?![\w.$])`);

/** A test or a group of tests that is written as a call, such as `it('adds', …)`. Its title is its name. */
export function testOf(node: Node, text: string, { call }: Language): Heading | undefined {
  const callee = node.type === call ? CALLEE.exec(text.slice(node.startIndex, node.startIndex + 80))?.[0] : undefined;
  if (!callee) return undefined;
  const [title, ...rest] = (node.childForFieldName('arguments')?.namedChildren ?? []).filter(
    (child) => child?.type !== 'comment',
  );
  if (!title || isFunction(title)) return undefined;
  const [, , quoted] = /^(["'`])(.*)\1$/s.exec(title.text) ?? [];
  const hasCode = node.childForFieldName('block') !== null || rest.some(isFunction);
  if (!hasCode && !(quoted && (rest.length > 0 || callee.endsWith('.todo')))) return undefined;
  const name = oneLine(quoted?.replace(/\\(["'`])/g, '$1') ?? title.text);
  return { names: [name], nameNode: title, signature: `${callee} "${name}"`, isCode: true, hasBody: true };
}

const isFunction = (node: Node | null) => /function$|^func(tion_expression|_literal)$/.test(node?.type ?? '');
