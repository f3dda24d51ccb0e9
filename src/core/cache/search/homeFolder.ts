import { homedir } from 'node:os';
import { parse, sep } from 'node:path';
import { isInside, realPathOf, slashPath } from '../../base/paths';

// Programs keep their credentials and histories in a home's hidden files, under more names than any list could hold.

/** The hub is started with no environment, so it is told of the caller's. */
export const findHome = (): string => realPathOf(homedir());

/** A project that itself lies in a hidden folder, such as `~/.dotfiles`, was chosen and is not affected. */
export const isHiddenInHome = (path: string, root: string, home: string): boolean =>
  isInside(home, root) && path.startsWith(`${home}${sep}.`);

/** Spares a listing of `root` the walk through those folders, which can hold millions of files. */
export function hiddenInHomeGlobs(root: string, home: string): string[] {
  const literal = slashPath(parse(home).root, home).replace(/[*?[\]{}\\]/g, '?');
  return isInside(home, root) ? [`**/${literal}/.*`] : [];
}
