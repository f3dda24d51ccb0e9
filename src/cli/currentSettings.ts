import type { Settings } from '../core/settings/schema';
import { loadSettings } from '../core/settings/settingsFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { warn } from './terminal';

export function currentSettings(): Settings {
  const { settings, warnings } = loadSettings(findStateFolder(process.env).settings, process.env);
  warnings.forEach(warn);
  return settings;
}
