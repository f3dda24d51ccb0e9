import type { Environment } from '../../../core/base/environment';
import { describeError } from '../../../core/base/errors';
import { readJsonFile, valueAt, type JsonObject } from '../../../core/settings/jsonFile';
import { settingsFilesFor, whyIgnored } from '../setup/obstacles';
import { pluginFolder } from '../setup/pluginFolder';

export interface Found {
  value: unknown;
  /** A file's path, or the words "the environment". */
  source: string;
}

/** What Claude Code would find if it were started here and now. */
export class SettingsInForce {
  /** The file that our edits go to. All others win over it. */
  readonly userFile: string;
  readonly hasOurPlugin: boolean;
  /** Why Claude Code does not heed a file, by its path. */
  readonly problems = new Map<string, string>();
  /** The one that wins comes last. */
  private readonly layers: { source: string; settings: JsonObject }[];

  constructor(env: Environment, folder: string) {
    const plugin = pluginFolder(env);
    this.userFile = plugin.userSettings;
    this.hasOurPlugin = plugin.readReceipt() !== undefined;
    this.layers = [
      { source: 'the environment', settings: { env: { ...env } } },
      ...[...new Set(settingsFilesFor(plugin, folder))].map((source) => ({ source, settings: this.read(source) })),
    ];
  }

  find(...path: string[]): Found | undefined {
    return this.findAll(path).at(-1);
  }

  /** Lists are joined, where other values are replaced. */
  list(...path: string[]): unknown[] {
    return this.findAll(path).flatMap(({ value }): unknown[] => (Array.isArray(value) ? value : []));
  }

  /** A variable, if it is set to anything but a way to say no. */
  variable(name: string): Found | undefined {
    const found = this.find('env', name);
    return found && !/^(|0|false|no|off)$/i.test(String(found.value).trim()) ? found : undefined;
  }

  private findAll(path: string[]): Found[] {
    return this.layers
      .map(({ source, settings }) => ({ source, value: valueAt(settings, path) }))
      .filter(({ value }) => value !== undefined);
  }

  /** A file that is ignored only for a comment still says what its owner means, and an edit would add nothing to it. */
  private read(path: string): JsonObject {
    try {
      const ignored = whyIgnored(path);
      if (ignored) this.problems.set(path, describeError(ignored));
      const { value, problem } = readJsonFile(path);
      return problem ? {} : value;
    } catch (error) {
      this.problems.set(path, `${path} could not be read: ${describeError(error)}`);
      return {};
    }
  }
}
