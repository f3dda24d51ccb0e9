import * as z from 'zod';
import type { Environment } from '../core/base/environment';
import { oneLine } from '../core/base/text';
import type { Forge, HostedRepository, Proposal } from '../core/work/forge';
import { readCi } from './ci';
import { newDescription, updatedDescription } from './description';
import { Gh } from './gh';
import { readComments, readIssues } from './people';
import { nameOfRemote } from './repositoryName';

const commitId = z.string().regex(/^[0-9a-f]{40,64}$/);
const listedPull = z.object({ number: z.int(), html_url: z.string(), body: z.string().nullish() });
const pull = z.object({
  state: z.string(),
  merged: z.boolean().optional(),
  /** Until it is merged, this is only a trial's. */
  merge_commit_sha: commitId.nullish(),
  /** Null while GitHub works it out. */
  mergeable: z.boolean().nullish(),
  draft: z.boolean().optional(),
  head: z.object({ sha: commitId }),
});

export function github(env: Environment): Forge {
  const gh = new Gh(env);
  const known = new Map<string, HostedRepository>();
  const headOf = ({ head }: Proposal) => `${head.repository.split('/')[1] ?? ''}:${head.branch}`;
  const referenceOf = ({ base }: Proposal, { number, html_url: url }: z.output<typeof listedPull>) => ({
    repository: base.repository,
    number,
    url,
  });
  async function findOpen(proposal: Proposal) {
    const query = new URLSearchParams({ state: 'open', head: headOf(proposal), base: proposal.base.branch });
    return (await gh.list(proposal.base.repository, `/pulls?${query.toString()}`, z.array(listedPull)))[0];
  }

  return {
    async repositoryOf(checkout, remote) {
      const given = await nameOfRemote(checkout, remote, env);
      const [host = ''] = given.split('/');
      const earlier = known.get(given);
      if (earlier) return earlier;
      await gh.assertKnows(host);
      // It may have been renamed.
      const found = await gh.json(given, '', z.object({ full_name: z.string(), default_branch: z.string() }));
      const hosted = { name: `${host}/${found.full_name}`, defaultBranch: found.default_branch };
      known.set(given, hosted);
      return hosted;
    },

    findPullRequest: (proposal) => findOpen(proposal).then((found) => found && referenceOf(proposal, found)),

    async propose(proposal) {
      const { base, head, task } = proposal;
      const open = await findOpen(proposal);
      if (open) {
        const body = updatedDescription(proposal, open.body ?? '');
        if (body !== (open.body ?? ''))
          await gh.json(base.repository, `/pulls/${open.number}`, z.unknown(), { method: 'PATCH', body: { body } });
        return referenceOf(proposal, open);
      }
      const body = {
        title: oneLine(task.title),
        body: await newDescription(proposal),
        base: base.branch,
        // Two repositories of one owner are told apart only by `head_repo`.
        ...(head.repository === base.repository
          ? { head: head.branch }
          : { head: headOf(proposal), head_repo: head.repository.split('/')[2] }),
      };
      return referenceOf(proposal, await gh.json(base.repository, '/pulls', listedPull, { method: 'POST', body }));
    },

    async stateOf({ repository, number }) {
      const found = await gh.json(repository, `/pulls/${number}`, pull);
      return {
        state: found.merged ? 'merged' : found.state === 'open' ? 'open' : 'closed',
        head: found.head.sha,
        mergeCommit: (found.merged && found.merge_commit_sha) || undefined,
        hasConflicts: found.mergeable === false,
        isDraft: found.draft ?? false,
      };
    },

    ciOf: ({ repository }, commit) => readCi(gh, repository, commit),
    commentsOn: ({ repository, number }) => readComments(gh, repository, number),
    readIssues: (repository, wanted) => readIssues(gh, repository, wanted),
  };
}
