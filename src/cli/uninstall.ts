// VS Code runs this once the extension has been uninstalled. A plugin that was set up from a shell is left alone.
import { removePlugin } from '../clients/claude/setup/install';
import { pluginFolder } from '../clients/claude/setup/pluginFolder';
import { removeShellCommand } from '../clients/shellCommand';

removeShellCommand(process.env);
const plugin = pluginFolder(process.env);
if (plugin.readReceipt()?.installedBy === 'extension') removePlugin(plugin);
