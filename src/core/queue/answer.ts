import { Refusal } from '../base/errors';
import type { TaskView } from '../bus/tasks/taskView';
import { updateTask } from '../work/begin';
import type { InputOf, WorkContext } from '../work/context';
import { rememberFor, valueFor } from '../work/repositorySettings';
import { findPlace } from '../workspace/worktree';

/** Settles what a task needs. With `isForAll`, what its worker was refused is allowed to all of the repository's from now on. */
export async function answerTask(
  context: WorkContext,
  input: InputOf<'answerTask'>,
  isForAll = false,
): Promise<TaskView> {
  const { hub, env, settings, folder } = context;
  const { id, agent, budget, text, permission } = input;
  const { task, need, isAccepted } = await hub.call('answerTask', input);
  if (isForAll && need?.requests) {
    const project = task.project ?? findPlace(folder).project;
    const known = valueFor(settings.workerCommands, project) ?? [];
    rememberFor(env, settings, 'workerCommands', project, [...new Set([...known, ...need.requests])]);
  }
  if (need ?? isAccepted) return task;
  // Its agent is in a terminal, and gets the answer as mail.
  if (task.status !== 'blocked' || permission) throw new Refusal('wrong_state', `${id} needs no answer of that kind.`);
  return (await updateTask(context, { id, agent, budget, note: text, status: 'in_progress' })).task;
}
