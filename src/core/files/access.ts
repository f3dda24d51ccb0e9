import { homedir } from 'node:os';
import { relative, resolve, sep } from 'node:path';
import { errorCode, Refusal } from '../errors';
import type { Settings } from '../settings/schema';
import { isInside, realPathOf } from './paths';
import { assertNotSecret } from './secrets';

/** A path that the caller may use. */
export interface Place {
  /** Absolute, as the caller spelled it. */
  path: string;
  realPath: string;
  /** The permitted folder that holds it. */
  root: string;
  /** For replies: relative to the first root where it lies below that. */
  name: string;
}

export type Purpose = 'read' | 'change';

export interface AccessOptions {
  /** The client's roots, as real paths. Relative paths start at the first. */
  roots: [string, ...string[]];
  /** Real paths of our own state. */
  ownFolders: string[];
  settings: () => Settings;
  /** The client's own rules. Throws a refusal. */
  assertAllowedByClient: (paths: string[], name: string, purpose: Purpose) => void;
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

  nameOf(path: string): string {
    return isInside(path, this.base) ? relative(this.base, path).replaceAll(sep, '/') || '.' : path;
  }

  locate(given: string, purpose: Purpose = 'read'): Place {
    const { roots, ownFolders, assertAllowedByClient } = this.options;
    const settings = this.options.settings();
    const path = resolve(this.base, expandHome(given));
    const name = this.nameOf(path);
    const realPath = followLinks(path, name);
    const folders = [...roots, ...settings.extraFolders.map((folder) => realPathOf(resolve(expandHome(folder))))];
    const root = folders.find((folder) => isInside(realPath, folder));
    if (!root) {
      const suggestion = 'The user can add a folder in the "extraFolders" setting.';
      throw new Refusal(
        'outside_roots',
        `${name} is outside the folders in reach (${folders.join(', ')}).`,
        suggestion,
      );
    }
    if (ownFolders.some((folder) => isInside(realPath, folder))) {
      throw new Refusal('protected', `${name} is part of Agent Oracle's own state.`);
    }
    const spellings = path === realPath ? [path] : [path, realPath];
    assertNotSecret(spellings, name, settings);
    assertAllowedByClient(spellings, name, purpose);
    return { path, realPath, root, name };
  }
}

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
