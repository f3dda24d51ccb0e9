import { Refusal } from '../base/errors';
import { abbreviate } from '../base/text';
import { repositoryAt, type InputOf, type WorkContext } from '../work/context';
import { defaultChecks, suggestChecks } from '../work/defaultChecks';
import { forgeOf, remoteOf } from '../work/pulls/remote';
import { checklistOf, summarise, type Common } from './backlog';

/** Creates a task for each issue that has none. Only its title and text are taken from it, and no check or other field. */
export async function createFromIssues(
  context: WorkContext,
  wanted: { numbers: number[]; label?: string },
  { checks: given, items = [], assignee, ...common }: Common,
) {
  if (assignee !== undefined)
    throw new Refusal('invalid_argument', 'An issue is imported for nobody.', 'Assign its task once you have read it.');
  const { hub, folder } = context;
  const checkout = repositoryAt(context, folder);
  const forge = forgeOf(context);
  const remote = await remoteOf(checkout, { target: (await checkout.currentBranch()) ?? '' });
  const issues = await forge.readIssues((await forge.repositoryOf(checkout, remote)).name, wanted);
  const chosen = given ?? defaultChecks(context);
  const checks = chosen ?? suggestChecks(folder);

  const tasks = [];
  for (const { title, text, ...issue } of issues) {
    const short = abbreviate(title || `Issue ${issue.number}`, 200);
    const description = [short !== title && title, text].filter(Boolean).join('\n\n') || undefined;
    const draft: InputOf<'importIssue'> = {
      ...common,
      title: short,
      description,
      issue,
      checklist: checklistOf(items, checks),
    };
    tasks.push(await hub.call('importIssue', draft));
  }
  return summarise(context, tasks, { suggested: !chosen && tasks.some(({ isNew }) => isNew) ? checks : undefined });
}
