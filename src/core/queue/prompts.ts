// What a worker is told, and how its last words are read.
import { quoted, speakerOf } from '../bus/render';
import { authorOf } from '../bus/tasks/render';
import { describeComment } from '../bus/tasks/task';
import type { TaskView } from '../bus/tasks/taskView';
import { checksOf } from '../work/checks';

const NOTES_SHOWN = 10;
/** A model may dress a line up as Markdown. In doubt a turn has asked, since then it is not submitted. */
const DONE = /^[\s>*_`#-]*DONE[*_`]*:[*_`]* *([\d\s,.]+?(?:and [\d.]+)?)[ *_`]*$/gim;
const QUESTION = [/^[\s>*_`#\d.-]*(?:open )?questions?(?: \d+)?[*_`]*:[*_`]*/im, /\bQUESTIONS?[*_`]*:[*_`]*/];

const statedItems = ({ checklist }: TaskView) =>
  checklist.flatMap(({ text, command, done }, index) => (command ? [] : [{ number: index + 1, text, done }]));

export const openItems = (task: TaskView): string[] =>
  statedItems(task).flatMap(({ number, text, done }) => (done ? [] : [`${number}. ${text}`]));

/** The task's own text is quoted, with who wrote it, so that a peer's words are not the user's. */
export function openingPrompt(task: TaskView): string {
  const { id, title, description, notes } = task;
  const [items, checks] = [openItems(task), checksOf(task)];
  return [
    `Do task ${id}, from ${authorOf(task)}. This folder is its own git worktree, and holds whatever has been done for it so far.`,
    quoted([title, description].filter(Boolean).join('\n\n')),
    ...notes
      .slice(-NOTES_SHOWN)
      .map(
        ({ agent, text, comments = [] }) =>
          `Note from ${speakerOf(agent)}:\n${quoted([text, ...comments.map(describeComment)].join('\n'))}`,
      ),
    items.length > 0 && `Its checklist:\n${quoted(items.join('\n'))}`,
    checks.length > 0 &&
      `These are run when you end your turn, and you are told if one fails:\n${quoted(checks.join('\n'))}`,
    [
      'Nobody is watching. Do not commit, push or merge. When the work is done, end your turn with a short summary for its reviewer.',
      items.length > 0 && 'Add a line with the numbers of the items that you have done, such as "DONE: 1, 2".',
      'If you cannot go on without an answer, end instead with a line that starts with "QUESTION:".',
    ]
      .filter(Boolean)
      .join(' '),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function readLastWords(words: string): { summary: string; question?: string; done: number[] } {
  const done = [...words.matchAll(DONE)];
  const summary = words.replace(DONE, '').trim();
  const asked = QUESTION.map((marker) => marker.exec(summary)).find(Boolean);
  const question = asked ? summary.slice(asked.index + asked[0].length).trim() : undefined;
  return {
    summary,
    question: question === undefined || /^(none|n\/a)\.?$/i.test(question) ? undefined : question || summary,
    done: done.flatMap(([, list = '']) => list.match(/\d+/g) ?? []).map(Number),
  };
}
