import { join, relative } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../core/base/environment';
import { ignoreFailure } from '../../core/base/errors';
import { entriesOf, resolveFolder } from '../../core/base/paths';
import { valueAt } from '../../core/settings/jsonFile';
import type { PermissionRule } from '../../core/workspace/permissions';
import { findCheckout, findGitFolder } from '../../core/workspace/worktree';
import { ignoreFileRule, mergeSettings, projectFolders, refusalBy, settingsAt } from '../rules';
import { geminiHome } from './folders';

const SYSTEM_FOLDER =
  { darwin: '/Library/Application Support/GeminiCli', win32: 'C:\\ProgramData\\gemini-cli' }[
    process.platform as string
  ] ?? '/etc/gemini-cli';

const strings = z.union([z.string().transform((one) => [one]), z.array(z.string())]).catch([]);
const policySchema = z.object({
  toolName: strings,
  argsPattern: z.string().optional(),
  commandPrefix: strings,
  commandRegex: z.string().optional(),
  decision: z.string(),
  priority: z.number().catch(0),
  modes: strings,
});
type Policy = z.output<typeof policySchema>;

/** Its read tool refuses what these files ignore, and its policies can deny a call by its arguments. */
export function geminiRules(env: Environment, folder: string): PermissionRule[] {
  const files = [
    env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(SYSTEM_FOLDER, 'system-defaults.json'),
    join(geminiHome(env), 'settings.json'),
    ...projectFolders(folder).map((at) => join(at, '.gemini', 'settings.json')),
    env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json'),
  ];
  const layers = files.map(settingsAt);
  const filtering = (name: string) => valueAt(mergeSettings(layers), ['context', 'fileFiltering', name]);
  const ignoreFiles = [
    ...(filtering('respectGitIgnore') === false || !findGitFolder(findCheckout(folder).worktree)
      ? []
      : ['.git/info/exclude', '.gitignore']),
    ...(filtering('respectGeminiIgnore') === false ? [] : ['.geminiignore']),
    ...strings.parse(filtering('customIgnoreFilePaths')),
  ];
  const named = (key: string) => layers.flatMap((layer) => strings.parse(layer[key])).map(resolveFolder);
  // An administrator's come before the user's, and then the highest priority decides.
  const policies = [
    [join(SYSTEM_FOLDER, 'policies'), ...named('adminPolicyPaths')],
    [join(geminiHome(env), 'policies'), ...named('policyPaths')],
  ].flatMap((tier) => tier.flatMap(policiesAt).sort((a, b) => b.priority - a.priority));
  const asFile = (path: string) => [path, relative(folder, path)].map((form) => ['file_path', form]);
  return [
    ...ignoreFileRule(ignoreFiles, folder),
    ...rulesOf(policies, 'read', 'read_file', asFile),
    ...['write_file', 'replace'].flatMap((tool) => rulesOf(policies, 'change', tool, asFile)),
    ...rulesOf(policies, 'run', 'run_shell_command', (command) => [['command', command]]),
  ];
}

function policiesAt(path: string): Policy[] {
  const files = [path, ...entriesOf(path).map(({ name }) => join(path, name))].filter((file) => file.endsWith('.toml'));
  return files
    .flatMap((file) => [settingsAt(file).rule].flat())
    .flatMap((rule) => policySchema.safeParse(rule).data ?? []);
}

/** A policy that names no arguments is a blanket one, which does not bind us. */
function patternOf({ argsPattern, commandPrefix, commandRegex }: Policy): RegExp | undefined {
  const prefixes = commandPrefix.map((prefix) => `${prefix.replace(/[^\w ]/g, '\\$&')}[\\s"]`).join('|');
  const command = commandRegex ?? prefixes;
  const source = command ? `"command":"(?:${command})` : argsPattern?.replaceAll('(?i)', '');
  return source ? ignoreFailure(() => new RegExp(source, 'i')) : undefined;
}

function rulesOf(
  all: Policy[],
  forbids: PermissionRule['forbids'],
  tool: string,
  argumentsFor: (subject: string) => string[][],
) {
  const policies = all.flatMap((policy) => {
    const pattern = policy.toolName.some((name) => name === tool || name === '*') && patternOf(policy);
    // We do not know the mode, so an exception for only some does not count.
    return pattern && (policy.decision !== 'allow' || policy.modes.length === 0) ? [{ ...policy, pattern }] : [];
  });
  const deciding = (subject: string) => {
    const calls = argumentsFor(subject).map((pair) => `{\0${pair.map((part) => JSON.stringify(part)).join(':')}\0}`);
    return policies.find(({ pattern }) => calls.some((call) => pattern.test(call)));
  };
  return policies
    .filter(({ decision }) => decision !== 'allow')
    .map((policy): PermissionRule => ({
      forbids,
      covers: (subject) => deciding(subject) === policy,
      refusal: refusalBy(policy.decision === 'deny', `a policy of Gemini CLI's for ${tool}`),
    }));
}
