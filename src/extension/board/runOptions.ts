// Starts the queue with the options that the person chose last.
import { HUMAN } from '../../core/bus/names';
import { DEFAULT_PARALLEL } from '../../core/queue/decide';
import { DEFAULT_RESERVE } from '../../core/queue/planRoom';
import { valueFor } from '../../core/work/repositorySettings';
import type { RunOptions } from '../../webview/pages/board/contract';
import type { Editor } from '../editor';
import { runCommandLine } from '../runCommandLine';
import { workIn } from '../tasks/workspaceWork';

const keyOf = (project: string) => `queue ${project}`;

export const optionsFor = ({ context, settings }: Editor, project: string): RunOptions => ({
  ...{ client: '', model: '', reviewBy: '', budget: '', until: '', land: 'review' },
  ...{ parallel: String(DEFAULT_PARALLEL), reserve: String(DEFAULT_RESERVE) },
  pr: valueFor(settings().pullRequests, project) ?? false,
  ...context.workspaceState.get<Partial<RunOptions>>(keyOf(project)),
});

/** Undefined where the choice is that of the repository's setting. */
export const prAgainstSetting = ({ settings }: Editor, project: string, pr: boolean): boolean | undefined =>
  pr === (valueFor(settings().pullRequests, project) ?? false) ? undefined : pr;

/** It is a process of its own, which stays for new tasks and answers until it is stopped. */
export async function startQueue(editor: Editor, project: string, options: RunOptions): Promise<void> {
  const { reviewBy, pr: chosen, ...values } = options;
  const pr = prAgainstSetting(editor, project, chosen);
  const given = Object.entries({ ...values, 'review-by': reviewBy }).filter(([, value]) => value.trim());
  const flags = [
    ...given.map(([name, value]) => `--${name}=${value.trim()}`),
    ...(pr === undefined ? [] : [pr ? '--pr' : '--no-pr']),
  ];
  const { folder: cwd } = workIn(editor, project);
  await runCommandLine(editor, ['queue', 'run', '--detach', '--watch', '--agent', HUMAN, ...flags], { cwd });
  await editor.context.workspaceState.update(keyOf(project), pr === undefined ? { ...values, reviewBy } : options);
}
