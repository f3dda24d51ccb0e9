import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { action } from '../core/base/actions';
import { claude } from '../clients/claude/descriptor';
import { missingAllowRules } from '../clients/claude/setup/allowRules';
import { asJsonText, installPlugin, removePlugin } from '../clients/claude/setup/install';
import { pluginDefinition } from '../clients/claude/setup/pluginFiles';
import { assertConfigFolderIsExpanded, pluginFolder } from '../clients/claude/setup/pluginFolder';
import { hasStatusLine, statusLineEdit } from '../clients/claude/setup/statusLineSetting';
import { clientNamed, CLIENTS, namesOf } from '../clients/clients';
import { isLaterRelease, isRuntimeNewer, runtimeFiles, writeWhereDifferent } from '../clients/runtime';
import { ClientConnection, type ConnectOptions } from '../clients/setup/connection';
import { describeEntry } from '../clients/setup/printOnly';
import { GROUP_TOKENS, type ToolGroups } from '../clients/setup/toolGroups';
import { Refusal } from '../core/base/errors';
import { splitCommaList } from '../core/base/operation';
import { realPathOf, resolveFolder } from '../core/base/paths';
import { statOf } from '../core/base/stamp';
import { findStateFolder } from '../core/storage/stateFolder';
import { describeFindings } from './findings';
import { confirm, linesAsText, print, show, type JsonOption } from './terminal';

interface SetupOptions extends ConnectOptions {
  client: string;
  cwd?: string;
  user?: boolean;
  print?: boolean;
  remove?: boolean;
  statusLine?: boolean;
}

export function addSetupCommands(program: Command): void {
  program
    .command('setup-mcp')
    .description('Connect a coding agent to Agent Oracle')
    .addOption(new Option('--client <name>', 'the agent').choices(namesOf(CLIENTS)).makeOptionMandatory())
    .option('--cwd <folder>', 'the project to connect it in (default: this folder)')
    .addOption(new Option('--user', 'connect it in all your projects, as Claude Code always is').conflicts('cwd'))
    .option(
      '--tools <groups>',
      `the groups of tools that it gets, of ${Object.keys(GROUP_TOKENS).join(',')}`,
      parseGroups,
    )
    .option('--print', 'show what would be written, and write nothing')
    .addOption(new Option('--remove', 'undo the setup').conflicts('print'))
    .option('--force', 'go ahead though something else has our name')
    .option('--allow-bus', 'let it use the bus tools without asking each time')
    .option('--no-allow-bus', 'add no allow rules, and take back any that setup added')
    .option('--status-line', "show your plan's limits in Claude Code's status line, under any that you have")
    .option('--no-status-line', 'put back the status line that you had')
    .action(setUp);

  program
    .command('refresh')
    .description('After an update, renew the copies that connected clients run. It never goes back to an older version')
    .action(refresh);

  program
    .command('doctor')
    .description('Try out the installed server and hooks, and say what is wrong')
    .option('--json', 'print JSON')
    .action(async (options: JsonOption) => {
      const { diagnose } = await import('./doctor');
      const findings = await diagnose(process.env);
      show(options, findings, () => describeFindings(findings));
      if (findings.some(({ status }) => status === 'fail')) process.exitCode = 1;
    });
}

function refresh(): void {
  const plugin = pluginFolder(process.env);
  const receipt = plugin.readReceipt();
  if (receipt && !isLaterRelease(receipt.version)) installPlugin(plugin, process.env, {}).forEach(print);
  const { runtime } = findStateFolder(process.env);
  if (existsSync(runtime) && !isRuntimeNewer(runtime)) writeWhereDifferent(runtimeFiles(runtime));
}

function parseGroups(text: string): ToolGroups {
  const groups = splitCommaList(text);
  if (groups.length > 0 && groups.every((group) => Object.hasOwn(GROUP_TOKENS, group))) return groups as ToolGroups;
  throw new InvalidArgumentError(`Name one or more of ${Object.keys(GROUP_TOKENS).join(', ')}.`);
}

async function setUp({ client: name, ...options }: SetupOptions): Promise<void> {
  const client = clientNamed(CLIENTS, name);
  const { setup, byHand } = client;
  if (client === claude) return setUpClaudeCode(options);
  if (options.statusLine) throw new Refusal('invalid_argument', `--status-line is only for ${claude.title}.`);
  const { cwd = '.', user } = options;
  const project = realPathOf(resolveFolder(cwd));
  if (!statOf(project)?.isDirectory()) throw new Refusal('not_found', `--cwd ${cwd} is no folder.`);
  if (byHand && options.print) return print(describeEntry({ ...client, byHand }, process.env, options.tools));
  if (!setup)
    throw new Refusal('invalid_argument', `The settings of ${name} are not written for you.`, action('printEntry'));
  const connection = new ClientConnection(
    { ...client, setup },
    { env: process.env, project: user ? undefined : project },
  );
  if (options.print) print(connection.describe(options));
  else if (options.remove) print(connection.disconnect());
  else {
    const isNew = !connection.exists();
    connection.connect(options).forEach(print);
    if (!isNew || !connection.setup.serverIn) return;
    if (!options.tools && !client.hasHiddenRules) print('To pay for fewer, choose among them with --tools.');
    if (options.allowBus === undefined) print('To let it use the bus tools without asking, run this with --allow-bus.');
  }
}

async function setUpClaudeCode(options: Omit<SetupOptions, 'client'>): Promise<void> {
  const plugin = pluginFolder(process.env);
  if (options.remove) return print(removePlugin(plugin));
  assertConfigFolderIsExpanded(process.env);
  const rules = missingAllowRules(plugin.userSettings);
  if (options.print) {
    for (const [name, value] of Object.entries(pluginDefinition(plugin.root, process.env, options.tools))) {
      print(`# ${join(plugin.root, name)}\n${asJsonText(value)}`);
    }
    if (rules.length > 0)
      print(`# With --allow-bus, added to permissions.allow in ${plugin.userSettings}\n${asJsonText(rules)}`);
    const edit = options.statusLine && statusLineEdit(plugin, process.env);
    if (edit) print(`# ${edit.path.join('.')} in ${edit.file}\n${asJsonText(edit.value)}`);
    return;
  }
  const question = `Let Claude Code use the bus tools without asking each time? This adds allow rules to ${plugin.userSettings}.`;
  const allowBus = options.allowBus ?? ((rules.length > 0 && (await confirm(question))) || undefined);
  const offer = `Show your plan's limits in Claude Code's status line, under any that you have? This edits ${plugin.userSettings}.`;
  const isOffered = options.statusLine === undefined && !hasStatusLine(plugin);
  const statusLine = options.statusLine ?? ((isOffered && (await confirm(offer))) || undefined);
  const isNew = !plugin.readReceipt();
  installPlugin(plugin, process.env, { ...options, allowBus, statusLine }).forEach(print);
  const hint = isNew && isOffered && !statusLine && linesAsText([action('setStatusLine')]);
  if (hint) print(hint);
  if (rules.length > 0 && allowBus === undefined) {
    print('Claude Code will ask before each bus tool. Run this with --allow-bus to allow them.');
  }
}
