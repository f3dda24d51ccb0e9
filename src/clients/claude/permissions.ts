import ignore from 'ignore';
import { homedir } from 'node:os';
import { parse, relative, resolve, sep } from 'node:path';
import { Refusal } from '../../core/base/errors';
import { isInside, realPathOf } from '../../core/base/paths';
import { IS_WINDOWS, spelling } from '../../core/base/platform';
import type { PermissionRule } from '../../core/workspace/permissions';

/** We cannot ask on Claude Code's behalf, so both kinds refuse. */
type RuleKind = 'deny' | 'ask';

interface Bases {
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
  // An accent may be stored composed or not, in the rule and on the disk.
  const matcher = ignore({ allowRelativePaths: true }).add(spellings.map((form) => form.normalize()));
  const roots = [...new Set(folders.flatMap((folder) => [folder, realPathOf(folder)]))];
  const coversFromTop = (path: string) => matcher.ignores(spelling.posixPath(path).replace(/^\/+/, '').normalize());
  const covers = (path: string) =>
    (IS_WINDOWS && anchor === '//' && coversFromTop(path)) ||
    roots.some(
      (root) =>
        path !== root && isInside(path, root) && matcher.ignores(relative(root, path).replaceAll(sep, '/').normalize()),
    );
  return { forbids: tool === 'Read' ? 'read' : 'change', covers, refusal: refusalBy(kind, text) };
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
    refusal: refusalBy(kind, text),
    covers: (command) => pattern.test(command) || pattern.test(command.replaceAll("'", '')),
  };
}

const refusalBy = (kind: RuleKind, text: string) => (subject: string) =>
  kind === 'deny'
    ? new Refusal(
        'denied',
        `${subject} is denied by the rule ${text} in Claude Code's settings.`,
        'Ask the user if you need it.',
      )
    : new Refusal(
        'denied',
        `${subject} needs the user's approval under the rule ${text}.`,
        "Use Claude Code's own tool, which can ask.",
      );
