import type { BigIntStats } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { assertPathAllowed, findPathRule, type PermissionRule } from '../../clients/claude/permissions';
import { claudeConfigFolder } from '../../clients/claude/settings';
import { errorCode, Refusal } from '../base/errors';
import { isInside, realPathOf } from '../base/paths';
import { statOf } from '../base/stamp';
import { runsFolder } from '../cache/commands/results';
import type { Settings } from '../settings/schema';
import { findCacheFolder, findStateFolder, type Environment } from '../storage/stateFolder';
import { assertNotSecret, isSecretPath } from './secrets';
import { findWorktree } from './worktree';

/** A path that the caller may use. */
export interface ResolvedPath {
  /** Absolute, as the caller spelled it. */
  path: string;
  realPath: string;
  /** The permitted folder that holds it. */
  root: string;
  /** For replies: relative to the first root where it lies below that. */
  name: string;
}

export type AccessKind = 'read' | 'change';

export interface AccessOptions {
  /** The client's roots, as real paths. Relative paths start at the first. */
  roots: [string, ...string[]];
  /** Real paths of our own state. */
  ownFolders: string[];
  /** The one part of it that may be read: the whole output of this worktree's commands. */
  outputFolder: string;
  settings: () => Settings;
  /** The real path of Claude Code's configuration. */
  clientFolder: string;
  clientRules: () => PermissionRule[];
}

/** Decides which paths the tools may reach. */
export class FileAccess {
  constructor(private readonly options: AccessOptions) {}

  get base(): string {
    return this.options.roots[0];
  }

  get roots(): string[] {
    return this.options.roots;
  }

  absolute(given: string): string {
    return resolve(this.base, expandHome(given));
  }

  nameOf(path: string): string {
    if (!isInside(path, this.base)) return path;
    return path.slice(this.base.length).replaceAll(sep, '/').replace(/^\//, '') || '.';
  }

  /** A file. With `asLink`, a symlink is meant itself and not its target. */
  locate(given: string, purpose: AccessKind = 'read', asLink = false): ResolvedPath {
    const target = this.reach(given, asLink);
    const { path, realPath, root, name } = target;
    const spellings = path === realPath ? [path] : [path, realPath];
    assertNotSecret(spellings, name, this.options.settings());
    const isGuarded = (spelling: string) =>
      GUARDED.test(isInside(spelling, root) ? relative(dirname(root), spelling) : spelling) ||
      isInside(spelling, this.options.clientFolder);
    if (purpose === 'change' && root === this.options.outputFolder)
      throw new Refusal('protected', `${name} can only be read.`);
    if (purpose === 'change' && spellings.some(isGuarded)) {
      throw new Refusal(
        'protected',
        `${name} is one of git's or the client's own files, which these tools never change.`,
      );
    }
    assertPathAllowed(this.options.clientRules(), spellings, name, purpose);
    return target;
  }

  /** A folder to look in. What is found there must pass `filter`. */
  locateFolder(given: string): ResolvedPath {
    return this.reach(given, false);
  }

  locateExistingFolder(given: string): ResolvedPath {
    const target = this.locateFolder(given);
    if (this.stat(target.realPath)?.isDirectory()) return target;
    throw new Refusal('not_found', `${target.name} is no folder.`);
  }

  /** What is at a path as the caller gave it, if anything. */
  stat(given: string): BigIntStats | undefined {
    try {
      return statOf(this.absolute(given));
    } catch {
      return undefined;
    }
  }

  /** Says which real paths, from a listing of a located folder, may be read. */
  filter(): (realPath: string) => boolean {
    const settings = this.options.settings();
    const rules = this.options.clientRules();
    return (path) => !isSecretPath(path, settings) && !this.isOwn(path) && !findPathRule(rules, [path], 'read');
  }

  resolveListed(realPath: string): ResolvedPath {
    return { path: realPath, realPath, root: this.rootOf(realPath) ?? this.base, name: this.nameOf(realPath) };
  }

  private reach(given: string, asLink: boolean): ResolvedPath {
    const path = this.absolute(given);
    const name = this.nameOf(path);
    const realPath = asLink ? join(followLinks(dirname(path), name), basename(path)) : followLinks(path, name);
    const root = this.rootOf(realPath);
    if (!root) {
      const message = `${name} is outside the folders in reach (${this.folders().join(', ')}).`;
      throw new Refusal('outside_roots', message, 'The user can add a folder in the "extraFolders" setting.');
    }
    if (this.isOwn(realPath)) throw new Refusal('protected', `${name} is part of Agent Oracle's own state.`);
    return { path, realPath, root, name };
  }

  private folders(): string[] {
    return [
      ...this.roots,
      ...this.options.settings().extraFolders.map((folder) => realPathOf(resolve(expandHome(folder)))),
    ];
  }

  private rootOf(realPath: string): string | undefined {
    const holds = (folder: string) => isInside(realPath, folder);
    return [this.options.outputFolder, ...this.roots].find(holds) ?? this.folders().find(holds);
  }

  private isOwn(realPath: string): boolean {
    return (
      !isInside(realPath, this.options.outputFolder) &&
      this.options.ownFolders.some((folder) => isInside(realPath, folder))
    );
  }
}

/** Writing here could make git or the client run something, or widen what the agent may do. */
const GUARDED = /(^|[\\/])(\.git|\.claude|\.mcp\.json)($|[\\/])/i;

const expandHome = (path: string) => path.replace(/^~(?=$|[\\/])/, () => homedir());

function followLinks(path: string, name: string): string {
  try {
    return realPathOf(path);
  } catch (error) {
    throw new Refusal(
      'unreadable',
      `${JSON.stringify(name.slice(0, 200))} is not a usable path (${errorCode(error) ?? ''}).`,
    );
  }
}

export function createFileAccess(
  env: Environment,
  roots: AccessOptions['roots'],
  settings: () => Settings,
  clientRules: AccessOptions['clientRules'],
): FileAccess {
  const ownFolders = [findStateFolder(env).root, findCacheFolder(env)].map(realPathOf);
  const outputFolder = realPathOf(runsFolder(findCacheFolder(env), findWorktree(roots[0])).outputs);
  return new FileAccess({
    roots,
    settings,
    clientRules,
    ownFolders,
    outputFolder,
    clientFolder: realPathOf(claudeConfigFolder(env)),
  });
}
