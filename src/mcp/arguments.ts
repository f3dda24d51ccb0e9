import { distance } from 'fastest-levenshtein';
import { isDeepStrictEqual } from 'node:util';
import type * as z from 'zod';
import { Refusal } from '../core/base/errors';
import { parseInput } from '../core/base/operation';
import { abbreviate } from '../core/base/text';
import { hasSideEffects, type Arguments, type Tool } from './tool';

/** Other words that models reach for, by the argument that they mean. Each counts only where the tool has no such argument itself. */
const SYNONYMS: Record<string, string> = {
  path: 'abs_path file filename file_path directory dir',
  paths: 'file file_path glob pattern',
  directory: 'path dir cwd folder',
  pattern: 'query q regex glob',
  query: 'pattern q',
  question: 'query q',
  content: 'text',
  old_string: 'old old_str old_text',
  new_string: 'new new_str new_text',
  known_hash: 'content_hash coverage_token',
  k: 'limit max_results',
  max_matches: 'head_limit limit max_results',
  context_lines: 'context',
  commands: 'cmd',
  timeout_seconds: 'timeout',
  timeoutSeconds: 'timeout',
  to: 'recipient',
  body: 'message text content',
  replyTo: 'in_reply_to',
  id: 'task_id message_id',
  ids: 'message_id',
  taskId: 'id',
  proposalId: 'id',
  name: 'agent',
  agent: 'agent_id',
  from: 'sender',
  title: 'name subject',
  assignee: 'assigned_to assign_to',
  dependsOn: 'dependencies blocked_by',
  parentId: 'parent',
  status: 'state',
  approved: 'approve',
  done: 'checked',
  old: 'old_string old_text',
  new: 'new_string new_text',
  text: 'title description',
  command: 'cmd check run',
  folder: 'cwd dir directory',
  search: 'query q',
};

/** The same for `dependsOn` and `depends_on`, and for `path` and `paths`. */
const stemOf = (name: string) => name.toLowerCase().replace(/[_-]|(?<=..)s$/g, '');

/** Which of the `known` names is another way to write `key`. */
export const meantBy = (key: string, known: string[]): string | undefined =>
  known.find((name) => stemOf(name) === stemOf(key)) ??
  known.find((name) => SYNONYMS[name]?.split(' ').some((word) => stemOf(word) === stemOf(key)));

/** Turns what a model sent into a tool's input. An argument is understood, refused or named in a note, and never just dropped. */
export function parseArguments(tool: Tool, sent: Arguments): { input: Record<string, unknown>; notes: string[] } {
  const fields: Record<string, z.ZodType> = tool.input.shape;
  const known = Object.keys(fields);
  const isBlank = ([name, value]: [string, unknown]) => {
    const field = Object.hasOwn(fields, name) ? fields[name] : undefined;
    if (value === null) return true;
    const isOptional = () => field?.safeParse(undefined).success === true;
    if (value === '') return isOptional() && !tool.mayBeEmpty?.includes(name);
    // Were such a list of paths dropped, a release would give up every claim.
    if (isDeepStrictEqual(value, [''])) return isOptional() && name !== 'paths';
    return value === 0 && isOptional() && field?.safeParse(0).success === false;
  };
  const withoutBlanks = (all: Arguments) => Object.fromEntries(Object.entries(all).filter((entry) => !isBlank(entry)));

  // A blank clears some fields, but not if it comes from a model that fills every argument.
  const fillsAll = Object.entries(sent).filter((entry) => entry[1] === '' && isBlank(entry)).length > 1;
  const isFiller = ([name, value]: [string, unknown]) =>
    fillsAll &&
    tool.clearedByBlank?.includes(name) &&
    ['', 0, [], ['']].some((blank) => isDeepStrictEqual(value, blank));
  const given = withoutBlanks(Object.fromEntries(Object.entries(sent).filter((entry) => !isFiller(entry))));
  const translated = tool.translate?.(given) ?? given;
  const understood = Object.fromEntries(Object.entries(translated).filter(([key]) => known.includes(key)));
  const unknown: string[] = [];
  for (const [key, value] of Object.entries(translated)) {
    if (known.includes(key) || value === undefined) continue;
    const meant = meantBy(key, known);
    // A reading is still answered where another spelling comes with a value that ours would not take.
    const fits =
      meant && (tool.effect !== 'reads' || isBlank([meant, value]) || fields[meant]?.safeParse(value).success);
    if (fits && understood[meant] === undefined) understood[meant] = value;
    else if (value !== '' && !(meant && isDeepStrictEqual(understood[meant], value))) unknown.push(key);
  }
  if (unknown.length === 0) return { input: parseInput(tool.input, withoutBlanks(understood)), notes: [] };

  const nearest = unknown.flatMap(
    (key) =>
      nearestOf(
        key,
        known.filter((name) => understood[name] === undefined),
      ) ?? [],
  );
  const problem = `${tool.name} has no argument ${abbreviate(unknown.join(', '), 200)}`;
  const advice = `${nearest.length > 0 ? `Did you mean ${nearest.join(', ')}? ` : ''}It takes: ${known.join(', ') || 'none'}.`;
  const parsed = tool.input.safeParse(withoutBlanks(understood));
  // A reading can be done again. A change that went without what was meant for it cannot.
  const isHarmless =
    parsed.success &&
    (tool.effect === 'reads' || !(hasSideEffects(tool) || nearest.length > 0 || tool.isRisky?.(parsed.data)));
  if (!isHarmless) throw new Refusal('invalid_argument', `${problem}.`, advice);
  return { input: parsed.data, notes: [`${problem}, so that was ignored. ${advice}`] };
}

function nearestOf(key: string, names: string[]): string | undefined {
  const stem = stemOf(key.slice(0, 100));
  const gap = (name: string) => distance(stem, stemOf(name));
  const contains = (a: string, b: string) => b.length > 3 && a.includes(b);
  // By its first letter, `include` is no slip for `exclude`.
  const isSlip = (name: string) => stemOf(name)[0] === stem[0] && gap(name) <= Math.min(2, stem.length / 3);
  const isNear = (name: string) => isSlip(name) || contains(stem, stemOf(name)) || contains(stemOf(name), stem);
  return names.filter(isNear).sort((a, b) => gap(a) - gap(b))[0];
}
