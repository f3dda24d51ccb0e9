import * as z from 'zod';
import { answerQuestion } from '../../core/cache/project/answers';
import { advisers } from '../advisers';
import { projectTool } from './families';

export const askTool = projectTool({
  name: 'oracle_ask',
  group: 'project',
  description: 'Ask what changed, if ready to push, if tests pass, the stack, or where code is.',
  details: 'It routes by keyword. See [Project tools](project-tools.md).',
  input: z.object({ question: z.string().trim().min(1).max(2000) }),
  effect: 'reads',
  run: (project, { question }) => answerQuestion({ ...project, advisers }, question),
});
