// VS Code runs this once the extension has been uninstalled. A plugin that was set up from a shell is left alone.
import { pluginFolder } from '../core/claude/pluginFolder';
import { removePlugin } from './setup/claudePlugin';

const plugin = pluginFolder(process.env);
if (plugin.readReceipt()?.installedBy === 'extension') removePlugin(plugin);
