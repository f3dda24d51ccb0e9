import { createRequire } from 'node:module';
import * as z from 'zod';
import { describeError } from '../../base/errors';
import { abbreviate } from '../../base/text';
import { keywordsOf, topicOf, type Topic } from './questions';
import { describeStack } from './stack';
import { latestOfEach, readinessVerdict, testVerdict, type CheckHistory } from './verdicts';
import { describeChanges, describeGit, git, type GitStatus } from '../../workspace/git';
import { environmentFor, findProgram } from '../../workspace/programs';
import type * as Advisers from '../../../mcp/adviserBundle';
import { log } from '../../../mcp/log';
import { projectOf } from '../../../mcp/project';
import { defineTool, type ToolCall } from '../../../mcp/tool';
import { searchFiles } from '../search/rankFiles';

const MAX_CHUNKHOUND_CHARS = 6000;

const advisers = () => createRequire(__filename)('./advisers.js') as typeof Advisers;
const chunkhounds = new Map<string, ReturnType<typeof Advisers.startChunkhound>>();

async function evidenceOf(call: ToolCall): Promise<CheckHistory> {
  const { worktree, stacks } = await projectOf(call);
  await call.commands.settled();
  const runner = call.commands.runnerFor(worktree);
  const results = [];
  for (const result of latestOfEach(runner.results()))
    results.push({ ...result, changed: await runner.changedSince(result) });
  return {
    worktree,
    files: (await runner.fingerprints.files(call.env))?.digest,
    results,
    testCommand: stacks()[0]?.test,
  };
}

async function withGit(
  call: ToolCall,
  answer: (status: GitStatus, worktree: string) => Promise<string>,
): Promise<string> {
  const project = await projectOf(call);
  const status = await project.status();
  return typeof status === 'string' ? `That cannot be told: ${describeGit(status)}.` : answer(status, project.worktree);
}

async function search(call: ToolCall, question: string): Promise<string> {
  const query = keywordsOf(question) || question;
  return `Searched for "${query}":\n${(await searchFiles(call, { query, k: 5, show_preview: false })).text}`;
}

async function askChunkhound(call: ToolCall, question: string): Promise<string | undefined> {
  const { root, worktree } = await projectOf(call);
  const env = environmentFor(call.env, root, worktree);
  // It cannot be told of the client's rules for paths, so where there are any it is not used.
  const hasRules = call
    .claudeSettings()
    ?.rules()
    .some(({ tool }) => tool === 'Read');
  const command = hasRules ? undefined : findProgram('chunkhound', call.env);
  if (!command) return undefined;
  try {
    const started = chunkhounds.get(root) ?? advisers().startChunkhound(command, root, env as Record<string, string>);
    chunkhounds.set(root, started);
    const answer = await (await started)(question);
    return !answer.trim() || /"results":\s*\[\s*\]/.test(answer)
      ? undefined
      : `From chunkhound:\n${abbreviate(answer, MAX_CHUNKHOUND_CHARS)}`;
  } catch (error) {
    log(`chunkhound failed, so search is used. ${describeError(error)}`);
    return undefined;
  }
}

const ANSWERS: Record<Topic, (call: ToolCall, question: string) => Promise<string>> = {
  changes: (call) =>
    withGit(call, async (status, worktree) => {
      const { origin } = call;
      const since = origin.conversation?.recallAnswer('head') as string | undefined;
      const range = since ? [`${since}..HEAD`, '-10'] : ['-3'];
      const [commits, size] = await Promise.all(
        [
          ['log', '--format=%h %s', ...range],
          ['diff', '--shortstat', '--no-ext-diff', 'HEAD'],
        ].map((args) => git(worktree, call.env, args)),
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

  readiness: (call) => withGit(call, async (status) => readinessVerdict(status, await evidenceOf(call))),

  tests: async (call) => testVerdict(await evidenceOf(call)),

  async stack(call) {
    const { root, worktree, stacks } = await projectOf(call);
    const described = stacks().map(
      (stack) =>
        `${describeStack(stack)}${stack.libraries.length > 0 ? `\nUses ${abbreviate(stack.libraries.join(', '), 400)}` : ''}`,
    );
    const folders = (await git(root, call.env, ['ls-tree', '-d', '--name-only', 'HEAD']))
      ?.trim()
      .split('\n')
      .join(', ');
    return [
      ...(described.length > 0 ? described : [`No known stack in ${worktree}.`]),
      ...(folders ? [`Folders: ${abbreviate(folders, 400)}`] : []),
    ].join('\n');
  },

  code: async (call, question) => (await askChunkhound(call, question)) ?? search(call, question),

  async other(call, question) {
    const found = await search(call, question);
    const { modelFallback, fallbackModel: model } = call.settings();
    const { ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: baseURL } = call.env;
    if (!modelFallback || !apiKey) return found;
    try {
      const context = `${await ANSWERS.stack(call, question)}\n${found}`;
      return `A model (${model}) answered this, and may be wrong:\n${await advisers().askModel({ apiKey, baseURL, model, question, context, signal: call.signal })}`;
    } catch (error) {
      return `The model did not answer (${abbreviate(describeError(error), 120)}). ${found}`;
    }
  },
};

export const askTool = defineTool({
  name: 'oracle_ask',
  group: 'project',
  description: 'Ask what changed, if ready to push, if tests pass, the stack, or where code is.',
  details: 'It routes by keyword. See [Project tools](project-tools.md).',
  input: z.object({ question: z.string().trim().min(1).max(2000) }),
  effect: 'reads',
  async run(call, { question }) {
    const topic = topicOf(question);
    const answer = await ANSWERS[topic](call, question);
    return { text: answer, data: { topic, answer } };
  },
});
