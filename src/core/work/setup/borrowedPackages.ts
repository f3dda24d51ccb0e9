// Links by which a checkout's packages lead into another checkout of the repository, whose files are not the ones being checked.

import { rmSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { errorCode } from '../../base/errors';
import { groupBy } from '../../base/groupBy';
import { entriesOf, isInside, realPathOf, slashPath } from '../../base/paths';
import { checkoutAround, listCheckouts, type Checkout } from '../../workspace/checkouts';
import type { Repository } from '../../workspace/repository';
import { ignoredAmong } from '../../workspace/workingTree';
import { isManifest } from './installers';

const PACKAGE_FOLDER = /^(node_modules|vendor|\.?venv)$/;

export interface ForeignLink {
  path: string;
  /** The checkout to which it leads, and the path there. */
  other: string;
  target: string;
}

/** `links` are paths in `checkout`. */
export async function findForeignLinks(checkout: Repository, links: string[]): Promise<ForeignLink[]> {
  const checkouts = links.length > 0 ? await listCheckouts(checkout) : [];
  return links.flatMap((path) => {
    const found = locate(join(checkout.folder, path), checkouts);
    return found && found.other !== checkout.folder ? [{ path, ...found }] : [];
  });
}

function locate(link: string, checkouts: Checkout[]) {
  try {
    const real = realPathOf(link);
    const other = checkoutAround(real, checkouts);
    return other ? { other, target: slashPath(other, real) || '.' } : undefined;
  } catch (error) {
    if (errorCode(error) === 'ELOOP') return undefined;
    throw error;
  }
}

/** Whether it is for packages that were installed for the other checkout. */
export const isBorrowed = ({ path }: ForeignLink): boolean => path.split('/').some((name) => PACKAGE_FOLDER.test(name));

/** Points those that lead to the other checkout's sources at this one's. Gives the rest, which lead to ignored files. */
export async function pointAtOwnSources(checkout: Repository, links: ForeignLink[]): Promise<ForeignLink[]> {
  const toSources = await leadingToSources(checkout, links);
  for (const { path, target } of toSources) {
    const [link, own] = [join(checkout.folder, path), join(checkout.folder, target)];
    rmSync(link);
    if (!isInside(own, link)) symlinkSync(own, link, 'junction');
  }
  return links.filter((link) => !toSources.includes(link));
}

export async function leadingToSources(checkout: Repository, links: ForeignLink[]): Promise<ForeignLink[]> {
  const found = [];
  for (const [other, there] of groupBy(links, (link) => link.other)) {
    const targets = there.map(({ target }) => target);
    const ignored = new Set(await ignoredAmong(checkout.at(other), targets));
    // A folder of packages is no source, even where the repository has no rule for it.
    found.push(...there.filter(({ target }) => !ignored.has(target) && !PACKAGE_FOLDER.test(basename(target))));
  }
  return found;
}

/** Why a check that uses these borrowed packages would not be a check of this checkout, if it would not. */
export async function whyUnfit(checkout: Repository, { path, other }: ForeignLink): Promise<string | undefined> {
  const linksIn = (folder: string): string[] =>
    entriesOf(join(checkout.folder, folder)).flatMap((entry) =>
      entry.isSymbolicLink()
        ? [`${folder}/${entry.name}`]
        : entry.name.startsWith('@')
          ? linksIn(`${folder}/${entry.name}`)
          : [],
    );
  const [inner] = await leadingToSources(checkout, await findForeignLinks(checkout, linksIn(path)));
  if (inner) return `${inner.path} leads to the sources in ${join(inner.other, inner.target)}`;
  const tree = await checkout.treeOf('HEAD');
  const differing = (await checkout.at(other).list(['diff', '--name-only', '--no-renames', '-z', tree])).find(
    isManifest,
  );
  return differing ? `${path} leads to the packages of ${other}, whose ${differing} is different` : undefined;
}
