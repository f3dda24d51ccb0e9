import { dirname, isAbsolute, join, parse, sep } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { expandHome, isInside, resolveFolder, slashPath } from '../../core/base/paths';
import { isJsonObject, parseJsonText, valueAt } from '../../core/settings/jsonFile';
import type { PermissionRule } from '../../core/workspace/permissions';
import { findCheckout, findGitFolder, twinsOf } from '../../core/workspace/worktree';
import { mergeSettings, projectFolders, refusalBy, settingsAt } from '../rules';

export const SETTINGS_NAMES = ['opencode.json', 'opencode.jsonc'] as const;

export const userFolder = (env: Environment): string =>
  join(resolveFolder(env.XDG_CONFIG_HOME || '~/.config'), 'opencode');

const MANAGED_FOLDER =
  { darwin: '/Library/Application Support/opencode', win32: 'C:\\ProgramData\\opencode' }[process.platform as string] ??
  '/etc/opencode';

/** Our plugin hands over the rules as OpenCode has put them together. The files are for where it has not run. */
function layersAt(env: Environment, folder: string): unknown[] {
  const inFolder = (at?: string) => (at ? SETTINGS_NAMES.map((name) => join(at, name)) : []);
  const given = (text = '') => parseJsonText(text).value;
  const folders = projectFolders(folder);
  const files = [
    join(userFolder(env), 'config.json'),
    ...inFolder(userFolder(env)),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...folders.flatMap(inFolder),
    ...[...folders, resolveFolder('~')].flatMap((at) => inFolder(join(at, '.opencode'))),
    ...inFolder(env.OPENCODE_CONFIG_DIR),
  ];
  return [
    ...files.map(settingsAt),
    given(env.OPENCODE_CONFIG_CONTENT),
    ...inFolder(MANAGED_FOLDER).map(settingsAt),
    { permission: given(env.OPENCODE_PERMISSION) },
    given(env.ORACLE_OPENCODE_RULES),
  ];
}

/** As OpenCode 2 writes them. */
const listSchema = z.array(z.object({ action: z.string(), resource: z.string(), effect: z.string() })).catch([]);
type Entry = z.output<typeof listSchema>[number];

const membersOf = (value: unknown) => Object.entries(isJsonObject(value) ? value : value ? { '*': value } : {});

const entriesIn = (settings: unknown): Entry[] => [
  ...membersOf(valueAt(settings, ['permission'])).flatMap(([action, rules]) =>
    membersOf(rules).map(([resource, effect]) => ({ action, resource, effect: String(effect) })),
  ),
  ...listSchema.parse(valueAt(settings, ['permissions'])),
];

function wildcard(pattern: string): RegExp {
  const source = pattern
    .normalize()
    .replaceAll('\\', '/')
    .replace(/[.+^${}()|[\]]/g, '\\$&')
    .replaceAll('?', '.')
    .replaceAll('*', '.*');
  return new RegExp(`^${source.replace(/ \.\*$/, '( .*)?')}$`, 'is');
}

const isBlanket = ({ resource }: Entry) => /^\*+$/.test(resource);

/** `agents` are those at work. A call does not say whose it is, so the rules of each bind it. */
export function openCodeRules(env: Environment, folder: string, agents: string[]): PermissionRule[] {
  const layers = layersAt(env, folder);
  const settings = mergeSettings(layers);
  const listed = layers.flatMap((layer) => listSchema.parse(valueAt(layer, ['permissions'])));
  const names =
    agents.length > 0 ? agents : [typeof settings.default_agent === 'string' ? settings.default_agent : 'build'];
  return names.flatMap((name) => {
    const own = ['agent', 'agents'].flatMap((key) => entriesIn(valueAt(settings, [key, name])));
    return rulesOf([...entriesIn({ permission: settings.permission, permissions: listed }), ...own], folder);
  });
}

/** OpenCode allows these unless told otherwise. Our rule for each comes after the user's, so it repeats theirs. */
export function askingByDefault(env: Environment, folder: string): object {
  const entries = entriesIn({ permission: mergeSettings(layersAt(env, folder)).permission });
  const rulesFor = (tool: string) => {
    const rules = [{ resource: '*', effect: 'ask' }, ...entries.filter(({ action }) => wildcard(action).test(tool))];
    const lasting = rules.filter(
      ({ resource }, index) => rules.findLastIndex((other) => other.resource === resource) === index,
    );
    return Object.fromEntries(lasting.map(({ resource, effect }) => [resource, effect]));
  };
  return Object.fromEntries(['bash', 'webfetch', 'websearch'].map((tool) => [`${tool}*`, rulesFor(tool)]));
}

function rulesOf(all: Entry[], folder: string): PermissionRule[] {
  const entriesFor = (...tools: string[]) =>
    all.filter(({ action }) => tools.some((tool) => wildcard(action).test(tool)));
  const { worktree } = findCheckout(folder);
  const worktrees = twinsOf(worktree).toSorted().reverse();
  const topOf = (path: string) => worktrees.find((top) => isInside(path, top));
  const isInGit = findGitFolder(worktree) !== undefined;
  // Outside git, OpenCode's paths start at the top of the disk.
  const relativeForms = (path: string) =>
    [topOf(path) ?? worktree, ...(isInGit ? [] : [parse(path).root])].map((top) => slashPath(top, path));

  /** The last entry that matches decides. */
  function rules(forbids: PermissionRule['forbids'], entries: Entry[], formsOf: (subject: string) => string[]) {
    const matchers = entries.map((entry) => {
      const resource = expandHome(entry.resource.replace(/^\$HOME/, '~'));
      const pattern = wildcard(resource);
      const forms = (subject: string) => (isAbsolute(resource) ? [subject.replaceAll(sep, '/')] : formsOf(subject));
      return { entry, matches: (subject: string) => forms(subject).some((form) => pattern.test(form.normalize())) };
    });
    return matchers.flatMap(({ entry: { action, resource, effect }, matches }, index): PermissionRule[] => {
      const later = matchers.slice(index + 1);
      const covers = (subject: string) => matches(subject) && !later.some((other) => other.matches(subject));
      const refusal = refusalBy(effect === 'deny', `the rule ${action} "${resource}" in OpenCode's settings`);
      return effect === 'allow' ? [] : [{ forbids, covers, refusal }];
    });
  }

  /**
   * To deny a file tool altogether sends its work to us, and to have it always ask says nothing of ours if they have a rule of
   * their own. With exceptions after it, such an entry is a rule on paths.
   */
  function onPaths(tool: 'read' | 'edit'): Entry[] {
    const entries = entriesFor(tool);
    const lastException = entries.findLastIndex((entry) => !isBlanket(entry) && entry.effect === 'allow');
    const isAbout = ({ effect }: Entry) =>
      effect === 'allow' || (effect === 'ask' && entriesFor(`oracle_${tool}`).length === 0);
    return entries.filter((entry, index) => !isBlanket(entry) || index < lastException || isAbout(entry));
  }

  const outside = entriesFor('external_directory').filter((entry) => !isBlanket(entry));
  return [
    ...rules('read', onPaths('read'), relativeForms),
    ...rules('change', onPaths('edit'), relativeForms),
    ...rules('read', outside, (path) => [`${dirname(path).replaceAll(sep, '/')}/*`]).map((rule) => ({
      ...rule,
      covers: (path: string) => !topOf(path) && rule.covers(path),
    })),
    // We run only tests, linters and what the user has listed, so "ask for everything" is not about those.
    ...rules(
      'run',
      entriesFor('bash', 'shell').map((entry) =>
        isBlanket(entry) && entry.effect === 'ask' ? { ...entry, effect: 'allow' } : entry,
      ),
      (command) => [command, command.replaceAll("'", '')],
    ),
  ];
}
