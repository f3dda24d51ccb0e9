import { join, parse, resolve } from 'node:path';
import type { Environment } from '../../core/base/environment';
import { expandHome, isInside, slashPath } from '../../core/base/paths';
import { IS_WINDOWS } from '../../core/base/platform';
import { isJsonObject, valueAt, type JsonObject } from '../../core/settings/jsonFile';
import type { PermissionRule } from '../../core/workspace/permissions';
import { twinsOf } from '../../core/workspace/worktree';
import { followed, matcherBelow, mergeSettings, projectFolders, refusalBy, settingsAt } from '../rules';
import { codexHome } from './folders';

const SYSTEM_FOLDER = IS_WINDOWS ? 'C:\\ProgramData\\OpenAI\\Codex' : '/etc/codex';

/** A profile's table of paths, over those of the profiles that it extends. */
function filesystemOf(profiles: unknown, name: unknown, seen: unknown[] = []): JsonObject {
  if (typeof name !== 'string' || seen.includes(name)) return {};
  const parent = filesystemOf(profiles, valueAt(profiles, [name, 'extends']), [...seen, name]);
  return mergeSettings([parent, valueAt(profiles, [name, 'filesystem'])]);
}

/** Those of its default permission profile, and what an administrator denies. */
export function codexRules(env: Environment, folder: string): PermissionRule[] {
  const settings = mergeSettings(
    [
      join(SYSTEM_FOLDER, 'config.toml'),
      join(codexHome(env), 'config.toml'),
      ...projectFolders(folder).map((at) => join(at, '.codex', 'config.toml')),
      join(SYSTEM_FOLDER, 'managed_config.toml'),
      join(SYSTEM_FOLDER, 'requirements.toml'),
    ].map(settingsAt),
  );
  const roots = twinsOf(folder);
  const placesOf = (key: string) =>
    /^:(workspace|project)_roots$/.test(key) ? roots : key.startsWith(':') ? [] : [resolve(folder, expandHome(key))];
  const written = Object.entries(filesystemOf(settings.permissions, settings.default_permissions)).flatMap(
    ([key, value]) =>
      Object.entries(isJsonObject(value) ? value : { '.': value }).flatMap(([name, access]) =>
        placesOf(key).map((place) => ({ path: resolve(place, name), access })),
      ),
  );
  const required = [valueAt(settings, ['permissions', 'filesystem', 'deny_read']) ?? []]
    .flat()
    .map(String)
    .flatMap(placesOf);
  // A workspace that can only be read is a blanket denial of edits, which does not bind us.
  const entries = written.filter(({ path, access }) => access !== 'read' || !roots.includes(path));
  const places = [...entries.map(({ path }) => followed(path)), ...roots];

  const rule = (forbids: 'read' | 'change', path: string, hasExceptions: boolean): PermissionRule => {
    const { root } = parse(path);
    const matches = matcherBelow(root, `/${slashPath(root, path)}`);
    // The entry that is nearest to a file decides.
    const nearer = hasExceptions
      ? places.filter((place) => place !== followed(path) && isInside(place, followed(path)))
      : [];
    return {
      forbids,
      covers: (file) => matches(file) && !nearer.some((place) => isInside(file, place)),
      refusal: refusalBy(true, `the entry for ${path} in Codex's permissions`),
    };
  };
  return [
    ...required.map((path) => rule('read', path, false)),
    ...entries.flatMap(({ path, access }) => {
      if (access === 'deny' || access === 'none') return [rule('read', path, true)];
      return access === 'read' ? [rule('change', path, true)] : [];
    }),
  ];
}
