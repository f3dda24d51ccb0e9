import { join } from 'node:path';
import { Option, type Command } from 'commander';
import { compareVersions, validate } from 'compare-versions';
import { missingAllowRules } from '../clients/claude/setup/allowRules';
import { asJsonText, installPlugin, removePlugin } from '../clients/claude/setup/install';
import { pluginDefinition } from '../clients/claude/setup/pluginFiles';
import { assertConfigFolderIsExpanded, pluginFolder } from '../clients/claude/setup/pluginFolder';
import { CLIENTS } from '../clients/mcpOnly/formats';
import { setUpClient, type ClientOptions } from '../clients/mcpOnly/setup';
import { runtimeFiles, writeWhereDifferent } from '../clients/runtime';
import { VERSION } from '../core/base/version';
import { readJsonFile } from '../core/settings/jsonFile';
import { findStateFolder } from '../core/storage/stateFolder';
import { confirm, print, show, type JsonOption } from './terminal';

interface SetupOptions extends ClientOptions {
  allowBus?: boolean;
}

export function addSetupCommands(program: Command): void {
  program
    .command('setup-mcp')
    .description('Connect a coding agent to Agent Oracle')
    .addOption(
      new Option('--client <name>', 'the agent')
        .choices(['claude-code', ...Object.keys(CLIENTS)])
        .makeOptionMandatory(),
    )
    .option('--cwd <folder>', 'the project, for clients that are set up per project')
    .option('--print', 'show what would be written, and write nothing')
    .addOption(new Option('--remove', 'undo the setup').conflicts('print'))
    .option('--force', 'go ahead though something else has our name')
    .option('--allow-bus', 'let Claude Code use the bus tools without asking each time')
    .option('--no-allow-bus', 'add no allow rules, and take back any that setup added')
    .action((options: SetupOptions) =>
      options.client === 'claude-code' ? setUpClaudeCode(options) : print(setUpClient(options, process.env)),
    );

  program
    .command('refresh')
    .description('After an update, renew the copies that connected clients run. It never goes back to an older version')
    .action(refresh);

  program
    .command('doctor')
    .description('Try out the installed server and hooks, and say what is wrong')
    .option('--json', 'print JSON')
    .action(async (options: JsonOption) => {
      const { diagnose, describeFindings } = await import('./doctor');
      const findings = await diagnose(process.env);
      show(options, findings, () => describeFindings(findings));
      if (findings.some(({ status }) => status === 'fail')) process.exitCode = 1;
    });
}

function refresh(): void {
  const isOurs = (version: unknown) =>
    typeof version === 'string' && validate(version) && compareVersions(version, VERSION) <= 0;
  const plugin = pluginFolder(process.env);
  if (isOurs(plugin.readReceipt()?.version)) installPlugin(plugin, process.env, {}).forEach(print);
  const { runtime } = findStateFolder(process.env);
  if (isOurs(readJsonFile(join(runtime, 'package.json')).value.version)) writeWhereDifferent(runtimeFiles(runtime));
}

async function setUpClaudeCode(options: SetupOptions): Promise<void> {
  const plugin = pluginFolder(process.env);
  if (options.remove) return print(removePlugin(plugin));
  assertConfigFolderIsExpanded(process.env);
  const rules = missingAllowRules(plugin.userSettings);
  if (options.print) {
    for (const [name, value] of Object.entries(pluginDefinition(plugin.root, process.env))) {
      print(`# ${join(plugin.root, name)}\n${asJsonText(value)}`);
    }
    if (rules.length > 0)
      print(`# With --allow-bus, added to permissions.allow in ${plugin.userSettings}\n${asJsonText(rules)}`);
    return;
  }
  const question = `Let Claude Code use the bus tools without asking each time? This adds allow rules to ${plugin.userSettings}.`;
  const allowBus = options.allowBus ?? ((rules.length > 0 && (await confirm(question))) || undefined);
  installPlugin(plugin, process.env, { allowBus, force: options.force }).forEach(print);
  if (rules.length > 0 && allowBus === undefined) {
    print('Claude Code will ask before each bus tool. Run this with --allow-bus to allow them.');
  }
}
