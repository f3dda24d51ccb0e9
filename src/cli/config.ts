import type { Command } from 'commander';
import { Refusal } from '../core/base/errors';
import { readValidJsonFile } from '../core/settings/jsonFile';
import { SETTING_NAMES, SETTINGS, type SettingName } from '../core/settings/schema';
import { changeSetting, parseSettingText, settingNamed } from '../core/settings/settingsFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { currentSettings } from './currentSettings';
import { print, show, type JsonOption } from './terminal';

export function addConfigCommands(program: Command): void {
  const config = program.command('config').description('Show or change settings');
  const path = findStateFolder(process.env).settings;
  const change = (name: SettingName, value: unknown) => {
    changeSetting(path, name, value);
    const { variable } = SETTINGS[name];
    print(
      `${name} = ${JSON.stringify(currentSettings()[name])}${variable && process.env[variable] ? ` (overridden by ${variable})` : ''}`,
    );
  };
  const changeList = (given: string, edit: (items: string[]) => string[]) => {
    const name = settingNamed(given);
    // A stored list that does not fit must be refused, and not replaced by the default.
    const items = readValidJsonFile(path).value[name] ?? currentSettings()[name];
    if (!Array.isArray(items)) throw new Refusal('invalid_argument', `${name} is no list.`, 'Use: oracle config set');
    change(name, edit(items as string[]));
  };

  config
    .command('list', { isDefault: true })
    .description('Show every setting')
    .option('--json', 'print JSON')
    .action((options: JsonOption) => {
      const settings = currentSettings();
      show(options, settings, () =>
        SETTING_NAMES.map((name) => `${name} = ${JSON.stringify(settings[name])}`).join('\n'),
      );
    });
  config
    .command('get <name>')
    .description('Print one setting as JSON')
    .action((name: string) => print(JSON.stringify(currentSettings()[settingNamed(name)])));
  config
    .command('set <name> <value>')
    .description('Change a setting. A list is JSON or comma-separated')
    .action((name: string, value: string) => change(settingNamed(name), parseSettingText(settingNamed(name), value)));
  config
    .command('add <name> <item>')
    .description('Add an item to a list, keeping the others')
    .action((name: string, item: string) => changeList(name, (items) => [...new Set([...items, item])]));
  config
    .command('remove <name> <item>')
    .description('Take an item out of a list')
    .action((name: string, item: string) =>
      changeList(name, (items) => {
        if (!items.includes(item)) throw new Refusal('not_found', `${name} has no item ${JSON.stringify(item)}.`);
        return items.filter((other) => other !== item);
      }),
    );
  config
    .command('unset <name>')
    .description("Restore a setting's default")
    .action((name: string) => change(settingNamed(name), undefined));
}
