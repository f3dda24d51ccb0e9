import { mountPage } from '../../mountPage';
import type { TaskPage } from './contract';
import './style.css';
import { TaskDetails } from './TaskDetails';
import { TaskForm } from './TaskForm';

mountPage<TaskPage>((page) =>
  page.model.kind === 'form' ? (
    <TaskForm page={page} form={page.model} />
  ) : (
    <TaskDetails page={page} task={page.model} />
  ),
);
