import { LRUCache } from 'lru-cache';
import type { BigIntStats } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import type { Environment } from '../base/environment';
import { errorCode, ignoreFailure, Refusal } from '../base/errors';
import { expandHome, isInside, realPathOf, resolveFolder, resolveGiven, storedSpelling } from '../base/paths';
import { spelling } from '../base/platform';
import { statOf } from '../base/stamp';
import { unicodeForms } from '../base/text';
import type { Settings } from '../settings/schema';
import { findCacheFolder, findStateFolder, runsFolder } from '../storage/stateFolder';
import type { ClientFootprint } from './footprint';
import { findPathRule, type AccessKind, type PermissionRule } from './permissions';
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

/** Real paths of the folders to work in. Relative paths start at the first. */
export type Roots = [string, ...string[]];

export interface AccessOptions {
  env: Environment;
  roots: Roots;
  /** Real paths of folders that may only be read. */
  readOnlyFolders?: string[];
  settings: Settings;
  footprint: ClientFootprint;
  rules?: PermissionRule[];
}

/** Our own folders do not move, and to follow a path that does not exist yet is slow. */
const realStatePaths = new LRUCache<string, string>({ max: 200, memoMethod: realPathOf });
const ownFoldersByEnv = new WeakMap<Environment, string[]>();

function ownFoldersOf(env: Environment): string[] {
  const folders = ownFoldersByEnv.get(env) ?? [findStateFolder(env).root, findCacheFolder(env)].map(realPathOf);
  ownFoldersByEnv.set(env, folders);
  return folders;
}

/** Decides which paths one call may reach. */
export class FileAccess {
  readonly base: string;
  readonly roots: string[];
  readonly rules: PermissionRule[];
  /** Our own state. */
  private readonly ownFolders: string[];
  private readonly writableFolders: string[];

  constructor(private readonly options: AccessOptions) {
    const { env, roots, rules = [], settings } = options;
    this.base = roots[0];
    this.roots = roots;
    this.rules = rules;
    this.ownFolders = ownFoldersOf(env);
    this.writableFolders = [...roots, ...settings.extraFolders.map((folder) => realPathOf(resolveFolder(folder)))];
  }

  absolute(given: string): string {
    return storedSpelling(resolveGiven(this.base, expandHome(given)));
  }

  nameOf(path: string): string {
    if (!isInside(path, this.base)) return path;
    return path.slice(this.base.length).replaceAll(sep, '/').replace(/^\//, '') || '.';
  }

  /** A file. With `asLink`, a symlink is meant itself and not its target. */
  locate(given: string, kind: AccessKind = 'read', asLink = false): ResolvedPath {
    const target = this.reach(given, asLink);
    const { path, realPath, name } = target;
    spelling.assertUsablePath(path);
    const spellings = [...new Set([path, realPath].flatMap(unicodeForms))];
    assertNotSecret(spellings, name, this.options.settings, this.options.footprint);
    if (kind === 'change') this.assertWritable(target);
    const rule = findPathRule(this.rules, spellings, kind, this.base);
    if (rule) throw rule.refusal(name);
    return target;
  }

  mayRead(given: string): boolean {
    return ignoreFailure(() => this.locate(given)) !== undefined;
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
    return ignoreFailure(() => statOf(this.absolute(given)));
  }

  /** Says which real paths, from a listing of a located folder, may be read. */
  filter(): (realPath: string) => boolean {
    const { settings, footprint } = this.options;
    return (path) => {
      const spellings = unicodeForms(path);
      const isSecret = spellings.some((form) => isSecretPath(form, settings, footprint));
      return !isSecret && !this.isOwn(path) && !findPathRule(this.rules, spellings, 'read', this.base);
    };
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
      const message = `${name} is outside the folders in reach (${this.writableFolders.join(', ')}).`;
      throw new Refusal('outside_roots', message, 'The user can add a folder in the "extraFolders" setting.');
    }
    if (this.isOwn(realPath)) throw new Refusal('protected', `${name} is part of Agent Oracle's own state.`);
    return { path, realPath, root, name };
  }

  private assertWritable({ path, realPath, name }: ResolvedPath): void {
    if (this.outputFolderHolding(realPath)) throw new Refusal('protected', `${name} can only be read.`);
    const folder = this.writableFolders.find((writable) => isInside(realPath, writable));
    if (!folder) {
      const suggestion = `This call was made in ${this.base}.`;
      throw new Refusal('protected', `${name} is in another worktree, and so can only be read.`, suggestion);
    }
    // Writing to these could make git or a client run something, or widen what the agent may do.
    const { configNames, configFolders } = this.options.footprint;
    const isConfiguration = (form: string) =>
      (isInside(form, folder) ? relative(dirname(folder), form) : form)
        .toLowerCase()
        .split(/[\\/]/)
        .some((part) => part === '.git' || configNames.includes(part)) ||
      configFolders.some((config) => isInside(form, config));
    if (![path, realPath].some(isConfiguration)) return;
    throw new Refusal(
      'protected',
      `${name} is one of git's or the client's own files, which these tools never change.`,
    );
  }

  private rootOf(realPath: string): string | undefined {
    const holds = (folder: string) => isInside(realPath, folder);
    const writable = this.writableFolders.find(holds);
    // One worktree may lie inside another, and its files are then its own.
    const inner = this.options.readOnlyFolders?.filter(
      (folder) => holds(folder) && isInside(folder, writable ?? folder),
    );
    return this.outputFolderHolding(realPath) ?? inner?.sort().at(-1) ?? writable;
  }

  private isOwn(realPath: string): boolean {
    return this.isInOwnFolders(realPath) && !this.outputFolderHolding(realPath);
  }

  private isInOwnFolders(realPath: string): boolean {
    return this.ownFolders.some((folder) => isInside(realPath, folder));
  }

  /** The one part of our state that may be read: the whole output of this worktree's commands. */
  private outputFolderHolding(realPath: string): string | undefined {
    if (!this.isInOwnFolders(realPath)) return undefined;
    const folder = realStatePaths.memo(runsFolder(findCacheFolder(this.options.env), findWorktree(this.base)).outputs);
    return isInside(realPath, folder) ? folder : undefined;
  }
}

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
