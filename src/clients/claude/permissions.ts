import { homedir } from 'node:os';
import { parse, resolve } from 'node:path';
import { IS_WINDOWS, spelling } from '../../core/base/platform';
import type { PermissionRule } from '../../core/workspace/permissions';
import { matcherBelow, refusalBy } from '../rules';

type RuleKind = 'deny' | 'ask';

export interface Bases {
  /** Where a pattern that starts with one slash is anchored. */
  settingsFolder: string;
  projectFolders: string[];
}

/** Undefined for other rules, and for a blanket denial of a file tool, which is how people switch to ours. */
export function pathRule(kind: RuleKind, text: string, bases: Bases): PermissionRule | undefined {
  const [, tool, specifier] = /^(Read|Edit|Write)\((.+)\)$/s.exec(text.trim()) ?? [];
  if (!tool || !specifier || specifier === '*') return undefined;

  // On Windows, Claude Code spells C:\code as //c/code. A rule that has it the usual way is honoured too.
  const slashed = spelling.posixPath(specifier.replace(/^\/\/(?=[a-z]:)/i, ''));
  const isOnDrive = IS_WINDOWS && /^(\/\/)?[a-z]:/i.test(specifier);
  const [, anchor = '', pattern = ''] =
    /^(\/\/|~\/|\/|(?:\.\.\/)+|\.\/)?(.*)$/s.exec(isOnDrive ? `/${slashed}` : slashed) ?? [];
  const folders =
    {
      '//': [parse(bases.settingsFolder).root],
      '~/': [homedir()],
      // Both readings are taken: refusing too much is the safe mistake.
      '/': [bases.settingsFolder, ...bases.projectFolders],
    }[anchor] ?? bases.projectFolders.map((folder) => resolve(folder, anchor));
  const anchored = anchor !== '' && anchor !== './';
  // Claude Code applies a denial such as "secrets/**" at any depth.
  const spellings = anchored ? [`/${pattern}`] : [pattern, `**/${pattern}`];
  const matchers = folders.flatMap((folder) => spellings.map((form) => matcherBelow(folder, form)));
  const fromTop = IS_WINDOWS && anchor === '//' && matcherBelow('C:\\', `/${pattern}`);
  const covers = (path: string) =>
    (fromTop && fromTop(resolve('C:\\', `.${spelling.posixPath(path)}`))) || matchers.some((matches) => matches(path));
  return { forbids: tool === 'Read' ? 'read' : 'change', covers, refusal: refusalOf(kind, text) };
}

/** A rule for a shell: all of it, a command, a prefix (`npm test:*`) or a pattern (`npm * --watch`). */
export function commandRule(kind: RuleKind, text: string): PermissionRule | undefined {
  const [, shell, specifier = '*'] = /^(Bash|PowerShell)(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  // Where PowerShell is not the main shell, to switch it off says nothing of commands.
  if (!shell || (shell === 'PowerShell' && specifier === '*' && !IS_WINDOWS)) return undefined;
  const literal = (part: string) => part.replace(/[^\w ]/g, '\\$&');
  const stem = specifier.replace(/[: ]\*$/, '');
  const pattern = new RegExp(
    `^${stem.split('*').map(literal).join('.*')}${stem === specifier ? '' : '( .*)?'}$`,
    shell === 'PowerShell' ? 'is' : 's',
  );
  return {
    forbids: 'run',
    refusal: refusalOf(kind, text),
    covers: (command) => pattern.test(command) || pattern.test(command.replaceAll("'", '')),
  };
}

const refusalOf = (kind: RuleKind, text: string) =>
  refusalBy(kind === 'deny', `the rule ${text} in Claude Code's settings`);
