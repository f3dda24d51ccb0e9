import type { PageProps } from '../../mountPage';
import type { TaskModel, TaskPage } from './contract';

export interface TaskProps {
  page: PageProps<TaskPage>;
  task: TaskModel;
}
