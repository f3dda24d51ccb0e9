// A backlog as people write one in Markdown: a list, a checklist or headings.
import { lexer, type Token, type Tokens } from 'marked';
import { Refusal } from '../base/errors';
import { foldText, oneLine } from '../base/text';

export interface PlannedTask {
  title: string;
  description: string;
  /** Its own number in the plan, or else its place. */
  label: string;
  /** Ticked in the plan, so there is nothing to do. */
  isDone: boolean;
  items: string[];
  checks: string[];
  /** What it comes after, as it was written. */
  after: string[];
  budget?: number;
  minutes?: number;
}

const FIELD = /^[ \t]*(?:[-*+] +)?[*_]*(after|depends on|check|budget|minutes)[*_]*:[*_]*[ \t]*(\S.*)$/gim;
const AFTER_IN_TITLE = /\s*\((?:after|depends on):? +([^()]+)\)$/i;
const BOX = /^\[([ xX])\] +/;

const isHeading = (token: Token): token is Tokens.Heading => token.type === 'heading';
const isList = (token: Token): token is Tokens.List => token.type === 'list';
const isComment = ({ type, raw }: Token) => type === 'html' && raw.trimStart().startsWith('<!--');
const isProse = (token: Token) => !['list', 'space', 'hr'].includes(token.type) && !isComment(token);
const isFields = ({ raw }: Token) => raw.search(FIELD) === 0;

/**
 * A heading with text beneath it is a task. One that has only lists or lower headings beneath it names a group, and so does the
 * plan's title. The items of a group's lists are tasks.
 */
export function readPlan(text: string): PlannedTask[] {
  const tokens = lexer(text.replace(/^---\r?\n[\w-]+:[^]*?\n---\r?\n/, ''));
  const sections: { heading?: Tokens.Heading; body: Token[] }[] = [{ body: [] }];
  const hasText = ({ heading, body }: (typeof sections)[number]) =>
    heading && (body.some(isProse) || body.some(isFields));
  for (const token of tokens)
    if (isHeading(token)) sections.push({ heading: token, body: [] });
    else sections.at(-1)?.body.push(token);

  const tasks: PlannedTask[] = [];
  const top = Math.min(...sections.map(({ heading }) => heading?.depth ?? Infinity));
  const hasTitle = sections.filter(({ heading }) => heading?.depth === top).length === 1;
  // Where one heading is a task, so are its fellows.
  const taskDepths = new Set(sections.filter(hasText).map(({ heading }) => heading?.depth));
  for (let section = sections.shift(); section; section = sections.shift()) {
    const { heading, body } = section;
    const depth = heading?.depth ?? 0;
    const end = sections.findIndex((later) => (later.heading?.depth ?? 0) <= depth);
    const below = end < 0 ? sections.length : end;
    const hasLists = body.some(isList);
    const isTitle = hasTitle && depth === top && (below > 0 || hasLists);
    if (heading && !isTitle && (hasText(section) || (below === 0 && (!hasLists || taskDepths.has(depth))))) {
      const inner = sections
        .splice(0, below)
        .flatMap((part) => [...(part.heading ? [part.heading] : []), ...part.body]);
      tasks.push(taskOf(heading.text, [...body, ...inner]));
    } else if (!(isTitle || !heading) || !sections.some(hasText))
      for (const list of body.filter(isList)) tasks.push(...list.items.map((item) => taskOfItem(item, list.ordered)));
  }
  if (tasks.length === 0)
    throw new Refusal('invalid_plan', 'The plan has no task.', 'Write each as an item of a list, or as a heading.');
  const plan = tasks.map((task, index) => ({ ...task, label: task.label || String(index + 1) }));
  // "Show a banner (after login)" may be only a title.
  for (const task of plan) {
    const [suffix = '', names = ''] = AFTER_IN_TITLE.exec(task.title) ?? [];
    const namesATask = (name: string) =>
      /^(#|t|task |step )?\d+$/.test(keyOf(name)) || matching(plan, name, task).length > 0;
    if (!suffix || ![names, ...partsOf(names)].some(namesATask)) continue;
    task.title = task.title.slice(0, -suffix.length);
    task.after.unshift(names);
  }
  return plan;
}

function taskOfItem({ text, raw, checked }: Tokens.ListItem, isNumbered: boolean): PlannedTask {
  const [title = '', ...rest] = text.split('\n');
  const task = taskOf(title, lexer(rest.join('\n')));
  return { ...task, isDone: checked ?? task.isDone, label: isNumbered ? (/\d+/.exec(raw)?.[0] ?? '') : task.label };
}

function taskOf(heading: string, body: Token[]): PlannedTask {
  const [, label = '', numbered = heading] = /^(?:(?:task|step) +)?(\d+)[.):] +(.*)$/i.exec(heading.trim()) ?? [];
  const title = oneLine(numbered.replace(BOX, '')).replace(/^(\*\*|__)(.*?)\1/, '$2');
  const isDone = /x/i.test(BOX.exec(numbered)?.[1] ?? '');
  const task: PlannedTask = { title, label, isDone, after: [], description: '', items: [], checks: [] };

  const takeField = (_: string, name: string, given: string) => {
    const [field, value] = [name.toLowerCase(), given.trim().replace(/^`(.*)`$/, '$1')];
    if (field === 'check') task.checks.push(value);
    else if (field === 'budget' || field === 'minutes') task[field] = Number(value.replace(/^\$/, ''));
    else task.after.push(value);
    return '';
  };
  const parts = body.flatMap((token): { raw: string; type?: string }[] => {
    if (!isList(token)) return isComment(token) ? [] : [token];
    task.items.push(
      ...token.items.flatMap(({ checked, text }) => (checked === false ? [oneLine(text.replace(BOX, ''))] : [])),
    );
    return token.items.filter(({ checked }) => checked !== false);
  });
  const texts = parts.map(({ raw, type }) => (type === 'code' ? raw : raw.replace(FIELD, takeField)));
  return {
    ...task,
    description: texts
      .join('')
      .replace(/\n{3,}/g, '\n\n')
      .trim(),
  };
}

export const keyOf = (title: string): string => foldText(oneLine(title.replace(/["`*_]/g, ''))).replace(/\.$/, '');

const partsOf = (names: string) =>
  names.split(names.includes(',') ? /,(?: *and )?/ : ' and ').filter((part) => part.trim());

/** By its number, or by the first words of its title. */
function matching(plan: PlannedTask[], name: string, by: PlannedTask): PlannedTask[] {
  const key = keyOf(name);
  const number = /^(?:#|task |step )?(\d+)$/.exec(key)?.[1];
  return plan.filter(
    (task) => task !== by && (number ? task.label === number : `${keyOf(task.title)} `.startsWith(`${key} `)),
  );
}

/** Each task with what it comes after, which is others of the plan or the ids of stored ones. Those come first. */
export function orderPlan(plan: PlannedTask[]): { task: PlannedTask; after: (PlannedTask | string)[] }[] {
  const byTitle = new Map<string, PlannedTask>();
  for (const task of plan) {
    if (byTitle.has(keyOf(task.title)))
      throw new Refusal('invalid_plan', `Two tasks of the plan are called "${task.title}".`);
    byTitle.set(keyOf(task.title), task);
  }
  function named(name: string, by: PlannedTask): (PlannedTask | string)[] {
    const key = keyOf(name);
    const exact = byTitle.get(key);
    if (exact ?? /^t\d+$/.test(key)) return [exact ?? key];
    if (/^(none|nothing|-)$/.test(key)) return [];
    const found = matching(plan, name, by);
    if (found.length === 1) return found;
    const parts = partsOf(name);
    if (parts.length > 1) return parts.flatMap((part) => named(part, by));
    const problem = found.length > 0 ? 'could be several tasks' : 'is no task';
    throw new Refusal(
      'invalid_plan',
      `"${by.title}" comes after "${name.trim()}", which ${problem} of the plan.`,
      'Give its title or its number.',
    );
  }

  const ordered = new Map<PlannedTask, (PlannedTask | string)[]>();
  function visit(task: PlannedTask, path: PlannedTask[]): void {
    if (ordered.has(task)) return;
    if (path.includes(task)) {
      const cycle = [...path.slice(path.indexOf(task)), task].map(({ title }) => `"${title}"`);
      throw new Refusal('cycle', `The plan has a cycle: ${cycle.join(' comes after ')}.`);
    }
    const after = task.after.flatMap((name) => named(name, task));
    for (const other of after) if (typeof other !== 'string') visit(other, [...path, task]);
    ordered.set(task, after);
  }
  for (const task of plan) visit(task, []);
  return [...ordered].map(([task, after]) => ({ task, after }));
}
