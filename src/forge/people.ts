// What people have written on GitHub, and whether they may write to the repository.
import * as z from 'zod';
import { asRefusal, Refusal } from '../core/base/errors';
import type { IssueText, PullComment } from '../core/work/forge';
import type { Gh } from './gh';

/** A deleted account has no user. */
const written = z.object({
  user: z.object({ login: z.string(), type: z.string().optional() }).nullish(),
  author_association: z.string().optional(),
  body: z.string().nullish(),
});
const comment = written.extend({
  id: z.number(),
  path: z.string().optional(),
  line: z.int().nullish(),
  state: z.string().optional(),
  pull_request_review_id: z.number().nullish(),
});
const issue = written.extend({
  number: z.int(),
  title: z.string(),
  html_url: z.string(),
  state: z.string(),
  pull_request: z.unknown().optional(),
});

/** A reader would not see these, and a model would. */
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const plain = (text: string) => text.replace(INVISIBLE, '').replaceAll('\r\n', '\n').trim();

/** Gives a function that asks once for each person. A member or a collaborator may have less than write access. */
function writersOf(gh: Gh, repository: string) {
  const known = new Map<string, Promise<string | undefined>>();
  const permissionOf = (login: string) =>
    gh
      .json(repository, `/collaborators/${encodeURIComponent(login)}/permission`, z.object({ permission: z.string() }))
      .then(
        ({ permission }) => permission,
        (error: unknown) => {
          // Only someone who may push is told.
          if (['not_found', 'forbidden'].includes(asRefusal(error).code)) return undefined;
          throw error;
        },
      );
  return async ({ user, author_association }: z.output<typeof written>): Promise<boolean> => {
    if (!user || user.type === 'Bot') return false;
    if (author_association === 'OWNER') return true;
    if (!known.has(user.login)) known.set(user.login, permissionOf(user.login));
    return ['admin', 'maintain', 'write'].includes((await known.get(user.login)) ?? '');
  };
}

export async function readComments(gh: Gh, repository: string, number: number): Promise<PullComment[]> {
  const list = (path: string) => gh.list(repository, path, z.array(comment));
  // Listed before their reviews, so that none is of a review that we have not seen.
  const onLines = await list(`/pulls/${number}/comments`);
  const reviews = await list(`/pulls/${number}/reviews`);
  const withheld = reviews.flatMap(({ id, state = '' }) => (['PENDING', 'DISMISSED'].includes(state) ? [id] : []));
  const kinds = {
    comment: await list(`/issues/${number}/comments`),
    // The words of an approval ask for nothing.
    review: reviews.filter(({ id, state }) => !withheld.includes(id) && state !== 'APPROVED'),
    line: onLines.filter((each) => !withheld.includes(each.pull_request_review_id ?? NaN)),
  };
  const mayWrite = writersOf(gh, repository);
  const found: PullComment[] = [];
  for (const [kind, all] of Object.entries(kinds))
    for (const each of all) {
      const { id, user, body, path, line } = each;
      const text = plain(body ?? '');
      if (user && text && (await mayWrite(each)))
        found.push({ id: `${kind} ${id}`, author: user.login, text, path, line: line ?? undefined });
    }
  return found;
}

/** Oldest first. GitHub lists pull requests among its issues. */
export async function readIssues(
  gh: Gh,
  repository: string,
  { numbers, label }: { numbers: number[]; label?: string },
): Promise<IssueText[]> {
  const all = [];
  for (const number of numbers) {
    const found = await gh.json(repository, `/issues/${number}`, issue).catch((error: unknown) => {
      throw asRefusal(error).code === 'not_found'
        ? new Refusal('not_found', `${repository} has no issue #${number}.`)
        : error;
    });
    if (found.pull_request || found.state !== 'open')
      throw new Refusal(
        'wrong_state',
        `#${number} is ${found.pull_request ? 'a pull request' : 'closed'}.`,
        'No task was created.',
      );
    all.push(found);
  }
  if (label !== undefined) {
    const query = new URLSearchParams({ labels: label, state: 'open', sort: 'created', direction: 'asc' });
    all.push(
      ...(await gh.list(repository, `/issues?${query.toString()}`, z.array(issue))).filter(
        (each) => !each.pull_request,
      ),
    );
  }
  const mayWrite = writersOf(gh, repository);
  const issues = [];
  for (const each of new Map(all.map((one) => [one.number, one])).values()) {
    const { number, html_url: url, title, body, user } = each;
    const words = { title: plain(title), text: plain(body ?? '') };
    issues.push({
      repository,
      number,
      url,
      ...words,
      author: user?.login ?? 'ghost',
      isStranger: !(await mayWrite(each)),
    });
  }
  return issues;
}
