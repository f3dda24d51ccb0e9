import * as z from 'zod';
import { count, listFirst } from '../../core/base/text';
import { describeStacks, findStacks } from '../../core/cache/project/stack';
import { tallyShortReply } from '../../core/usage/savings';
import { estimateTokens } from '../../core/usage/tokens';
import { describeChanges, describeGit, gitStatus } from '../../core/workspace/git';
import { projectTool } from './families';

/** The status does not wait long for what only the hub knows. */
const HUB_TIMEOUT_MS = 1000;
const MAX_NAMED = 4;

export const statusTool = projectTool({
  name: 'oracle_status',
  group: 'project',
  description: 'Stack, test/lint/build commands, git state, other agents. A repeat gives only changes.',
  input: z.object({ full: z.boolean().default(false) }),
  effect: 'reads',
  namesOnly: true,
  async run({ hub, origin, ownNames, reporter, root, worktree, env, settings }, { full }) {
    const [git, around] = await Promise.all([
      gitStatus(worktree, env),
      hub.call('around', { worktree }, { timeoutMs: HUB_TIMEOUT_MS }).catch(() => undefined),
    ]);
    const stacks = findStacks(root, worktree);
    const changes = typeof git === 'string' ? undefined : git.changes;
    const others = around?.agents.filter(({ name }) => !ownNames.includes(name)) ?? [];
    const othersNamed = others.map(({ name, state }) => `${name} (${state})`);
    const lines: Record<string, string> = {
      stack: describeStacks(stacks).join('\n') || 'no known stack',
      git: describeGit(git),
      changes: changes ? describeChanges(changes, MAX_NAMED) : '',
      cached: around
        ? `${count(around.cachedFiles, 'file')} cached`
        : 'cache and agents unknown: the hub did not answer',
      agents: others.length > 0 ? `also here: ${listFirst(othersNamed, MAX_NAMED)}` : '',
    };
    const whole = Object.values(lines).filter(Boolean).join('\n');

    // The line names only a few dirty files, so it is the whole list that must be the same.
    const now: typeof lines = { ...lines, changes: JSON.stringify(changes ?? '') };
    const before =
      full || !settings.shortenResults
        ? undefined
        : (origin.conversation?.recallAnswer('status') as typeof lines | undefined);
    const changed = Object.keys(lines).filter((name) => before?.[name] !== now[name]);
    const news = changed.map((name) => lines[name] || (name === 'agents' ? 'no other agent here' : ''));
    const short = `${changed.length > 0 ? `Changed:\n${news.filter(Boolean).join('\n')}\n` : 'No change. '}full=true gives all.`;
    const text = before && short.length < whole.length ? short : whole;
    origin.whenAnswerDelivered('status', text, now, text === whole);
    if (text !== whole) reporter.count(() => tallyShortReply(estimateTokens(whole), text));
    return { text, data: { root, stacks, git, cached_files: around?.cachedFiles, agents: others } };
  },
});
