import type { Environment } from '../../base/environment';
import { describeError } from '../../base/errors';
import type { Reply } from '../../base/reply';
import { abbreviate } from '../../base/text';
import { describeChanges, describeGit, git, gitStatus, type GitStatus } from '../../workspace/git';
import { environmentFor, findProgram } from '../../workspace/programs';
import type { AgentCommands } from '../commands/agentCommands';
import type { FileContext } from '../context';
import { rankFiles } from '../search/rankFiles';
import { describeDiff } from './diff';
import { isOnlyAboutTests, keywordsOf, topicOf, type Topic } from './questions';
import { describeStack, describeStacks, findStacks, wholeChecksOf } from './stack';
import { checkVerdict, readinessVerdict, type CheckHistory } from './verdicts';

export interface ProjectContext extends FileContext {
  /** In a monorepo, the package. */
  root: string;
  worktree: string;
  commands: AgentCommands;
  advisers: Advisers;
}

/** Outside help, which most users do not have. */
export interface Advisers {
  /** Undefined if it fails. */
  askChunkhound: (command: string, root: string, env: Environment, question: string) => Promise<string | undefined>;
  askModel: (request: ModelRequest) => Promise<string>;
}

export interface ModelRequest {
  apiKey: string;
  baseURL?: string;
  model: string;
  question: string;
  context: string;
  signal: AbortSignal;
}

const MAX_CHUNKHOUND_CHARS = 6000;

export async function answerQuestion(project: ProjectContext, question: string): Promise<Reply> {
  const topic = topicOf(question);
  const answer = await ANSWERS[topic](project, question);
  return { text: answer, data: { topic, answer } };
}

async function checkHistoryOf({ root, worktree, commands }: ProjectContext): Promise<CheckHistory> {
  await commands.settled();
  const results = await commands.runnerFor(worktree).verdicts();
  // A push takes the whole repository along, so the checks of one package are not enough where it has others.
  const [wholeChecks = []] = [worktree, root]
    .map((folder) => wholeChecksOf(findStacks(folder, worktree), folder))
    .filter((checks) => checks.length > 0);
  return { worktree, results, wholeChecks };
}

async function withGit(
  project: ProjectContext,
  answer: (status: GitStatus, worktree: string) => Promise<string>,
): Promise<string> {
  const status = await gitStatus(project.worktree, project.env);
  return typeof status === 'string' ? `That cannot be told: ${describeGit(status)}.` : answer(status, project.worktree);
}

async function search(project: ProjectContext, question: string): Promise<string> {
  const query = keywordsOf(question) || question;
  return `Searched for "${query}":\n${(await rankFiles(project, { query, k: 5, show_preview: false })).text}`;
}

async function askChunkhound(project: ProjectContext, question: string): Promise<string | undefined> {
  const { root, worktree, env, access, advisers } = project;
  // It cannot be told of the client's rules for paths, so where there are any it is not used.
  const command = access.rules.some(({ forbids }) => forbids === 'read') ? undefined : findProgram('chunkhound', env);
  const answer =
    command && (await advisers.askChunkhound(command, root, environmentFor(env, root, worktree), question));
  if (!answer?.trim() || /"results":\s*\[\s*\]/.test(answer)) return undefined;
  return `From chunkhound:\n${abbreviate(answer, MAX_CHUNKHOUND_CHARS)}`;
}

const ANSWERS: Record<Topic, (project: ProjectContext, question: string) => Promise<string>> = {
  changes: (project) =>
    withGit(project, async (status, worktree) => {
      const { origin } = project;
      const since = origin.conversation?.recallAnswer('head') as string | undefined;
      const range = since ? [`${since}..HEAD`, '-10'] : ['-3'];
      const [commits, size] = await Promise.all(
        [
          ['log', '--format=%h %s', ...range],
          ['diff', '--shortstat', '--no-ext-diff', 'HEAD'],
        ].map((args) => git(worktree, project.env, args)),
      );
      const history = commits?.trim()
        ? `${since ? 'Commits since you last asked' : 'Latest commits'}:\n${commits.trim()}`
        : '';
      const text = [describeGit(status), describeChanges(status.changes, 40), size?.trim(), history]
        .filter(Boolean)
        .join('\n');
      origin.whenAnswerDelivered('head', text, status.head, true);
      return text;
    }),

  diff: (project) => withGit(project, (status) => describeDiff(project, status)),

  readiness: (project) => withGit(project, async (status) => readinessVerdict(status, await checkHistoryOf(project))),

  tests: async (project, question) =>
    checkVerdict(await checkHistoryOf(project), { onlyTests: isOnlyAboutTests(question) }),

  async stack(project) {
    const { root, worktree } = project;
    const described = describeStacks(
      findStacks(root, worktree),
      (stack) =>
        `${describeStack(stack)}${stack.libraries.length > 0 ? `\nUses ${abbreviate(stack.libraries.join(', '), 400)}` : ''}`,
    );
    const folders = (await git(root, project.env, ['ls-tree', '-d', '--name-only', 'HEAD']))
      ?.trim()
      .split('\n')
      .join(', ');
    return [
      ...(described.length > 0 ? described : [`No known stack in ${worktree}.`]),
      ...(folders ? [`Folders: ${abbreviate(folders, 400)}`] : []),
    ].join('\n');
  },

  code: async (project, question) => (await askChunkhound(project, question)) ?? search(project, question),

  async other(project, question) {
    const found = await search(project, question);
    const { modelFallback, fallbackModel: model } = project.settings;
    const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseURL } = project.env;
    if (!modelFallback || !apiKey) return found;
    try {
      const context = `${await ANSWERS.stack(project, question)}\n${found}`;
      return `A model (${model}) answered this, and may be wrong:\n${await project.advisers.askModel({ apiKey, baseURL, model, question, context, signal: project.signal })}`;
    } catch (error) {
      return `The model did not answer (${abbreviate(describeError(error), 120)}). ${found}`;
    }
  },
};
