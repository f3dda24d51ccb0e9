// A room that is made again uses its ids again, so what the editor keeps of a task is kept under a key.
import { asRefusal } from '../../core/base/errors';
import type { Task } from '../../core/bus/tasks/task';
import type { TaskSite } from '../../core/bus/tasks/taskView';
import type { Editor } from '../editor';

export const keyOfTask = ({ id, createdAt }: Task): string => `${id} ${createdAt}`;

/** Undefined if that task is gone. */
export async function siteOfKey({ hub }: Editor, key: string): Promise<TaskSite | undefined> {
  try {
    const site = await hub.call('taskSite', { id: key.slice(0, key.lastIndexOf(' ')) });
    return keyOfTask(site.task) === key ? site : undefined;
  } catch (error) {
    if (asRefusal(error).code === 'not_found') return undefined;
    throw error;
  }
}
