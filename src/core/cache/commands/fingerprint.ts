import { createHash } from 'node:crypto';
import { basename, dirname, relative } from 'node:path';
import type { Environment } from '../../base/environment';
import { realPathOf } from '../../base/paths';
import type { ClientFootprint } from '../../workspace/footprint';
import { findProgram } from '../../workspace/programs';
import { scanIgnoredFiles } from './ignoredFiles';
import { identityOf, lstat, SourceTree, type Listing } from './sourceTree';

export const PARTS = {
  files: 'files',
  ignored: 'ignored files',
  dependencies: 'installed dependencies',
  program: 'the program',
  environment: 'the environment',
} as const;

export type Part = keyof typeof PARTS;
/** A digest of each thing that a result depends on. Only these are stored. */
export type RunKey = Record<Part, string>;

export interface Fingerprint {
  key: RunKey;
  listing: Listing;
  /** What is behind each digest. It stays in this process, to say what changed. */
  details: Record<Part, Map<string, string>>;
}

/** Variables that tell one terminal or agent from another, and nothing else. */
const PER_TERMINAL = new RegExp(
  `^(${[
    '_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|COLORTERM|WINDOWID|GPG_TTY|STY|SECURITYSESSIONID',
    'TERM|TERM_PROGRAM(_VERSION)?|TERM_SESSION_ID|TMUX|TMUX_PANE|(ITERM|KITTY|WEZTERM|XDG_SESSION)_.*|WT_SESSION',
    'SSH_(AUTH_SOCK|AGENT_PID|CLIENT|CONNECTION|TTY)',
    'ORACLE_(AGENT_NAME|WAKE|MSG_.*)',
  ].join('|')})$`,
);

export const partsOf = (key: RunKey, other: RunKey): Part[] =>
  (Object.keys(PARTS) as Part[]).filter((part) => key[part] !== other[part]);

function digestOf(entries: Iterable<[string, string]>): string {
  let text = '';
  for (const [name, value] of entries) text += `${name}\0${value}\0`;
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

const contentsOf = ({ files }: Listing) => {
  const contents = new Map<string, string>();
  for (const [path, { content }] of files) if (content !== 'missing') contents.set(path, content);
  return contents;
};

/** Takes the fingerprints of one worktree. */
export class Fingerprinter {
  private readonly tree: SourceTree;

  constructor(
    readonly worktree: string,
    private readonly footprint: ClientFootprint,
  ) {
    this.tree = new SourceTree(worktree);
  }

  /** The digest of the unignored files alone, and when the last of them was written. */
  async files(env: Environment): Promise<{ digest: string; changedAt: number } | undefined> {
    const listing = await this.tree.look(env).catch(() => undefined);
    return (
      listing && {
        digest: digestOf(contentsOf(listing)),
        changedAt: [...listing.files.values()].reduce((last, { changedAt }) => Math.max(last, changedAt), 0),
      }
    );
  }

  /** Undefined where something cannot be seen: outside git, or with files that are unreadable or too many. */
  async take(program: string, env: Environment): Promise<Fingerprint | undefined> {
    try {
      const listing = await this.tree.look(env);
      if (!listing) return undefined;
      const programs = [program, findProgram('node', env)].flatMap((path) => (path ? [realPathOf(path)] : []));
      const environments = [dirname(dirname(program)), env.VIRTUAL_ENV, env.CONDA_PREFIX].filter(
        (folder) => folder !== undefined,
      );
      const details = {
        files: contentsOf(listing),
        ...(await scanIgnoredFiles(this.worktree, listing.ignored, environments)),
        program: new Map(programs.map((path) => [path, identityOf(lstat(path))])),
        environment: new Map(
          Object.entries(env)
            .flatMap(([name, value = '']): [string, string][] =>
              PER_TERMINAL.test(name) || this.footprint.sessionVariables.test(name) ? [] : [[name, value]],
            )
            .sort(),
        ),
      };
      const key = Object.fromEntries(
        Object.entries(details).map(([part, entries]) => [part, digestOf(entries)]),
      ) as RunKey;
      return { key, listing, details };
    } catch {
      return undefined;
    }
  }

  /** Says which parts differ, by name where the earlier fingerprint is at hand. */
  describeChange(now: Fingerprint, earlierKey: RunKey, earlier: Fingerprint | undefined): string {
    const describe = (part: Part) => {
      const [before, after] = [
        earlier?.key[part] === earlierKey[part] ? earlier.details[part] : undefined,
        now.details[part],
      ];
      const changed = before
        ? [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name))
        : [];
      const named = changed.slice(0, 3).map((name) => (part === 'environment' ? name : relative(this.worktree, name)));
      return `${PARTS[part]}${named.length > 0 ? ` (${named.join(', ')}${changed.length > 3 ? ', …' : ''})` : ''}`;
    };
    return partsOf(now.key, earlierKey).map(describe).join(', ');
  }
}

/** Whether no unignored file was written between two looks, not even to be put back. */
export const wasUntouched = (before: Listing, after: Listing): boolean =>
  before.files.size === after.files.size &&
  [...before.files].every(
    ([path, { identity, content }]) =>
      after.files.get(path)?.identity === identity && after.files.get(path)?.content === content,
  );

/** A run may write ignored files. What it is never expected to write must be as it was, or someone else has been at it. */
export function keptItsInputs(before: Fingerprint, after: Fingerprint): boolean {
  const settingsOf = ({ details }: Fingerprint) =>
    JSON.stringify([...details.ignored].filter(([path]) => /(^|\.)env($|\.)/.test(basename(path))));
  return partsOf(before.key, after.key).every((part) => part === 'ignored') && settingsOf(before) === settingsOf(after);
}
