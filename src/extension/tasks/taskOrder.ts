// The tasks of one state, in the order in which the person meets them.
import type { TaskView } from '../../core/bus/tasks/taskView';
import type { Editor } from '../editor';
import { stateOf, type State } from './states';

export function queryFor(editor: Editor, state: State) {
  const scope = { allProjects: true, projects: editor.projects(), latest: editor.viewState.limitOf(state) };
  return state === 'toMerge'
    ? ({ ...scope, status: 'done', activeOnly: true, unmerged: true } as const)
    : { ...scope, status: state };
}

/** A newcomer goes to the end of an active group, and a note does not change the order, so rows seldom move under the pointer. */
export function inOrder(found: TaskView[], state: State): TaskView[] {
  const tasks = found.filter((task) => stateOf(task) === state);
  const since = ({ history, createdAt }: TaskView) =>
    state === 'review' || state === 'toMerge'
      ? (history.findLast(({ step }) => /^(submitted|approved)$/.test(step))?.ts ?? '')
      : createdAt;
  return state === 'done' || state === 'cancelled'
    ? tasks.reverse()
    : tasks.sort((a, b) => since(a).localeCompare(since(b)));
}

/** The task after this one that waits for a review or a merge. After the last comes the first. */
export async function nextWaiting(editor: Editor, id?: string): Promise<TaskView | undefined> {
  const list = async (state: State) =>
    inOrder((await editor.hub.call('listTasks', queryFor(editor, state))).tasks, state);
  const all = (await Promise.all([list('review'), list('toMerge')])).flat();
  const next = all[all.findIndex((task) => task.id === id) + 1] ?? all[0];
  return next?.id === id ? undefined : next;
}
