import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Environment } from '../../core/base/environment';
import { asRefusal, ignoreMissing, Refusal } from '../../core/base/errors';
import { resolveFolder } from '../../core/base/paths';
import { makePrivateFolder } from '../../core/base/replaceFile';
import { isJsonObject } from '../../core/settings/jsonFile';
import {
  assertEditable,
  discardSettingsFile,
  removeFolderIfEmpty,
  writeSettingsText,
} from '../../core/settings/textFile';
import { findStateFolder } from '../../core/storage/stateFolder';
import { runtimeFiles, serverLauncher, writeWhereDifferent } from '../runtime';
import { CLIENTS, ENTRY_NAME } from './formats';

export interface ClientOptions {
  client: string;
  cwd?: string;
  print?: boolean;
  remove?: boolean;
  force?: boolean;
}

/** Adds our server to a client's settings in one project, or takes it out. Gives what to say. */
export function setUpClient({ client, cwd = '.', print, remove, force }: ClientOptions, env: Environment): string {
  const known = CLIENTS[client];
  if (!known) throw new Refusal('invalid_argument', `There is no client "${client}".`);
  const { files, key, format, note = '' } = known;
  const project = resolveFolder(cwd);
  if (!statSync(project, { throwIfNoEntry: false })?.isDirectory())
    throw new Refusal('not_found', `--cwd ${cwd} is no folder.`);
  const { runtime } = findStateFolder(env);
  const entryFor = (folder: string) => known.entry(serverLauncher(folder, env));

  if (!format) {
    if (!print)
      throw new Refusal(
        'invalid_argument',
        `The settings of ${client} are not written for you.`,
        'Run this with --print, and add what it shows.',
      );
    // JSON on one line is YAML too.
    return `# Add to ${files[0]}\n${JSON.stringify(key)}: ${JSON.stringify(entryFor(__dirname))}`;
  }
  const path = files.map((name) => join(project, name)).find(existsSync) ?? join(project, files[0]);
  if (print) return `# ${path}\n${format.add('', key, entryFor(existsSync(runtime) ? runtime : __dirname))}`;

  const entryIn = (text: string) => {
    try {
      const servers = format.parse(text)[key];
      return isJsonObject(servers) ? servers[ENTRY_NAME] : undefined;
    } catch (error) {
      const cause = asRefusal(error).message.split('\n', 1).join('');
      throw new Refusal(
        'invalid_settings',
        `${path} cannot be edited safely: ${cause}.`,
        'Nothing was changed. Use --print and add it by hand.',
      );
    }
  };
  const text = ignoreMissing(() => readFileSync(path, 'utf8')) ?? '';
  const existing = entryIn(text);
  const isOurs = existing !== undefined && /runtime(\/|\\\\)mcp\.js/.test(JSON.stringify(existing));
  if (remove && !isOurs) return `${client} is not connected in ${project}. Nothing was changed.`;
  if (existing !== undefined && !isOurs && !force) {
    throw new Refusal(
      'in_the_way',
      `${path} already has a server called "${ENTRY_NAME}".`,
      'Pass --force to replace it.',
    );
  }

  assertEditable(path);
  const entry = entryFor(runtime);
  const without = existing === undefined ? text : format.remove(text, key);
  const isCurrent = isDeepStrictEqual(JSON.parse(JSON.stringify(existing ?? null)), entry);
  const changed = remove ? without : isCurrent ? text : format.add(without, key, entry);
  entryIn(changed);
  if (remove) {
    if (changed === format.empty) discardSettingsFile(path, changed);
    else writeSettingsText(path, changed);
    if (dirname(path) !== project) removeFolderIfEmpty(dirname(path));
    return `${client} is disconnected in ${project}.`;
  }

  makePrivateFolder(runtime);
  const isUpdated = writeWhereDifferent([...runtimeFiles(runtime)]);
  if (isCurrent && !isUpdated) return `${client} is already connected. Nothing was changed.`;
  mkdirSync(dirname(path), { recursive: true });
  if (!isCurrent) writeSettingsText(path, changed, 0o644);
  return `${client} is connected through ${path}. ${note}`.trim();
}
