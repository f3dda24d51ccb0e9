// What ties a task to a forge, such as GitHub: the issue that it came from, and the pull request that it lands by.
import * as z from 'zod';

/** `repository` is the forge's name for one, with its host. */
const reference = z.object({ repository: z.string(), number: z.int(), url: z.string() });

export const issueSchema = reference.extend({
  author: z.string(),
  /** Its author is not known to have write access. */
  isStranger: z.boolean(),
  isAccepted: z.boolean().optional(),
});

export const pullRequestSchema = reference.extend({
  /** Git's name for the remote that has its branch. */
  remote: z.string(),
  /** The commit that we last pushed, the number and the files of the submission that that was of, and when. */
  head: z.string(),
  submission: z.int(),
  tree: z.string(),
  pushedAt: z.number(),
  /** The files that were pushed configure a CI. */
  hasCi: z.boolean(),
  /** The comments that have gone to its worker. */
  told: z.array(z.string()).optional(),
  /** Without being merged. */
  isClosed: z.boolean().optional(),
});

export type Issue = z.output<typeof issueSchema>;
export type PullRequest = z.output<typeof pullRequestSchema>;

export const isUnaccepted = ({ issue }: { issue?: Issue }): boolean => !!issue?.isStranger && !issue.isAccepted;

/** Whose words an imported task's text is. */
export const describeAuthor = ({ author, isStranger, url }: Issue): string =>
  `${isStranger ? `a stranger, ${author}, who is not known to have write access` : `${author}, who has write access`}, in the issue ${url}`;
