import { formatAge, oneLine } from '../../base/text';
import { covers, inWorktree } from './claimPatterns';
import type { Claim } from './claims';

/** Another agent's change counts as a collision for this long. */
export const RECENT_EDIT_MS = 5 * 60_000;

export interface RecentEdit {
  agent: string;
  /** A real path, which also ties it to one worktree. */
  path: string;
  at: number;
}

export interface Collision {
  /** The same for as long as it is the same collision. */
  key: string;
  text: string;
  /** Whether the very same file is at stake, and not its twin in another worktree. */
  isHere: boolean;
}

export interface PeerActivity {
  /** Those of the project. */
  claims: Claim[];
  /** Those of other connections. */
  edits: RecentEdit[];
  /** Files with unsaved edits in an editor. */
  unsaved: string[];
}

const keyOfClaim = ({ agent, pattern, note = '' }: Claim): string => `claim ${agent} ${pattern} ${note}`;

const keyOfUnsaved = (path: string) => `unsaved ${path}`;

/** The keys of the collisions that last until they are ended, and not just for a while. */
export const lastingKeys = ({ claims, unsaved }: PeerActivity): string[] => [
  ...claims.map(keyOfClaim),
  ...unsaved.map(keyOfUnsaved),
];

/** What an agent that goes by `ownNames` should know before it works on `path` from `worktree`. */
export function findCollisions(
  { claims, edits, unsaved }: PeerActivity,
  ownNames: string[],
  path: string,
  worktree: string,
  now: number,
): Collision[] {
  const name = inWorktree(worktree, path);
  const claimed = claims
    .filter(({ agent, pattern }) => name !== undefined && !ownNames.includes(agent) && covers(pattern, name))
    .map((claim) => {
      const isHere = claim.worktree === worktree;
      const where = `${claim.pattern === name ? '' : ` (as ${claim.pattern})`}${isHere ? '' : ' in another worktree'}`;
      const why = claim.note ? `, whose note is ${JSON.stringify(oneLine(claim.note))}` : '';
      return {
        key: keyOfClaim(claim),
        text: `${name ?? path} is claimed${where} by peer agent ${claim.agent}${why}.`,
        isHere,
      };
    });
  const edited = edits
    .filter((edit) => edit.path === path && Math.abs(now - edit.at) < RECENT_EDIT_MS)
    .map(({ agent, at }) => ({
      key: `edit ${agent} ${path}`,
      text: `${name ?? path} was changed by peer agent ${agent} ${formatAge(now - at)} ago.`,
      isHere: true,
    }));
  const text = `${name ?? path} has unsaved edits in the user's editor, whose copy differs from the file on disk.`;
  return [...(unsaved.includes(path) ? [{ key: keyOfUnsaved(path), text, isHere: true }] : []), ...claimed, ...edited];
}
