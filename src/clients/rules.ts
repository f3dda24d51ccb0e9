// What the clients' readers of the user's rules have in common.
import ignore from 'ignore';
import { LRUCache } from 'lru-cache';
import { dirname, join } from 'node:path';
import { ignoreFailure, Refusal } from '../core/base/errors';
import { ancestorsOf, isInside, realPathOf, slashPath } from '../core/base/paths';
import { cachedUntilChanged, memoizePerTick } from '../core/base/stamp';
import { formatOf } from '../core/settings/formats';
import { isJsonObject, parseJsonText, type JsonObject } from '../core/settings/jsonFile';
import { readSettingsText } from '../core/settings/textFile';
import type { PermissionRule } from '../core/workspace/permissions';
import { findCheckout, twinsOf } from '../core/workspace/worktree';

/** We cannot ask on a client's behalf, so a rule that asks refuses too. */
export const refusalBy = (isDenial: boolean, rule: string) => (subject: string) =>
  isDenial
    ? new Refusal('denied', `${subject} is denied by ${rule}.`, 'Ask the user if you need it.')
    : new Refusal('denied', `${subject} needs the user's approval under ${rule}.`, 'Use your own tool, which can ask.');

/** Reads a file again only once it has changed. One that cannot be read is empty, as it is for its client. */
function live<Value>(parse: (text: string, path: string) => Value): (path: string) => Value {
  const load = (path: string) => ignoreFailure(() => parse(readSettingsText(path), path)) ?? parse('', path);
  const memoMethod = (path: string) => cachedUntilChanged(path, () => load(path));
  const files = new LRUCache<string, () => Value>({ max: 5000, memoMethod });
  return (path) => files.memo(path)();
}

export const settingsAt = live((text, path) =>
  path.endsWith('.toml') ? formatOf(path).parse(text) : parseJsonText(text).value,
);

/** Later ones win, and a key keeps its first place. */
export const mergeSettings = (layers: unknown[]): JsonObject =>
  layers.filter(isJsonObject).reduce((merged, layer) => {
    const entries = Object.entries(layer).map(([key, value]) => [
      key,
      isJsonObject(value) ? mergeSettings([merged[key], value]) : value,
    ]);
    return { ...merged, ...(Object.fromEntries(entries) as JsonObject) };
  }, {});

/**
 * The folders whose settings count in `folder`, outermost first. A worktree lacks what is not committed, so those of the main
 * checkout count too.
 */
export const projectFolders = (folder: string): string[] =>
  [...new Set([twinsOf(folder)[0] ?? folder, folder])].flatMap((each) => {
    const { worktree } = findCheckout(each);
    return ancestorsOf(each)
      .filter((at) => isInside(at, worktree))
      .reverse();
  });

/** An accent may be stored composed or not, in the rule and on the disk. */
const matcherOf = (patterns: string) => ignore({ allowRelativePaths: true }).add(patterns.normalize());
const below = (folder: string, path: string) => slashPath(folder, path).normalize();

/** Whether a path matches `pattern`, which is as in an ignore file in `folder`. Its first folders may be links. */
export function matcherBelow(folder: string, pattern: string): (path: string) => boolean {
  const [, plain = '', rest = pattern] = /^(\/[^*?[\\]*)?(\/.+)$/s.exec(pattern) ?? [];
  const matchers = [
    { root: folder, matcher: matcherOf(pattern) },
    { root: followed(folder), matcher: matcherOf(pattern) },
    { root: followed(join(folder, plain)), matcher: matcherOf(rest) },
  ].filter(({ root }, index) => index === 0 || root !== join(folder, index === 1 ? '' : plain));
  const target = /[*?[\\]/.test(pattern) ? undefined : followed(join(folder, pattern));
  return (path) =>
    (target !== undefined && isInside(path, target)) ||
    matchers.some(({ root, matcher }) => path !== root && isInside(path, root) && matcher.ignores(below(root, path)));
}

export function followed(path: string): string {
  return ignoreFailure(() => realPathOf(path)) ?? path;
}

const ignoreFileAt = live((text) => (text ? matcherOf(text) : undefined));

/** For ignore files with these names, in any folder of a project. The nearest, and of those the last, that names a file decides. */
export function ignoreFileRule(names: string[], folder: string): PermissionRule[] {
  const tops = twinsOf(findCheckout(folder).worktree);
  const filesIn = (at: string) =>
    names.toReversed().flatMap((name) => {
      const matcher = ignoreFileAt(join(at, name));
      return matcher ? [{ at, matcher }] : [];
    });
  const filesAbove = memoizePerTick((at): ReturnType<typeof filesIn> => {
    if (tops.includes(at)) return filesIn(at);
    return tops.some((top) => isInside(at, top)) ? [...filesIn(at), ...filesAbove(dirname(at))] : [];
  });
  const covers = (path: string) =>
    filesAbove(dirname(path))
      .map(({ at, matcher }) => matcher.test(below(at, path)))
      .find(({ ignored, unignored }) => ignored || unignored)?.ignored === true;
  return names.length > 0 ? [{ forbids: 'read', covers, refusal: refusalBy(true, names.join(' or ')) }] : [];
}
