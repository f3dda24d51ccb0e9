import type { Command } from 'commander';
import { SETTING_NAMES, SETTINGS } from '../core/settings/schema';
import { changeSetting, parseSettingText, settingNamed } from '../core/settings/settingsFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { currentSettings } from './currentSettings';
import { print, show, type JsonOption } from './terminal';

export function addConfigCommands(program: Command): void {
  const config = program.command('config').description('Show or change settings');
  const path = findStateFolder(process.env).settings;
  const change = (given: string, text?: string) => {
    const name = settingNamed(given);
    changeSetting(path, name, text === undefined ? undefined : parseSettingText(name, text));
    const { variable } = SETTINGS[name];
    print(
      `${name} = ${JSON.stringify(currentSettings()[name])}${variable && process.env[variable] ? ` (overridden by ${variable})` : ''}`,
    );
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
    .action((name: string, value: string) => change(name, value));
  config
    .command('unset <name>')
    .description("Restore a setting's default")
    .action((name: string) => change(name));
}
