import { homedir } from 'node:os';
import { parse, relative, resolve, sep } from 'node:path';
import ignore from 'ignore';
import { Refusal } from '../../core/base/errors';
import { isInside, realPathOf } from '../../core/base/paths';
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

  const [, anchor = '', pattern = ''] = /^(\/\/|~\/|\/|(?:\.\.\/)+|\.\/)?(.*)$/s.exec(specifier) ?? [];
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
  const matcher = ignore({ allowRelativePaths: true }).add(spellings.map((spelling) => spelling.normalize()));
  const roots = [...new Set(folders.flatMap((folder) => [folder, realPathOf(folder)]))];
  const covers = (path: string) =>
    roots.some(
      (root) =>
        path !== root && isInside(path, root) && matcher.ignores(relative(root, path).replaceAll(sep, '/').normalize()),
    );
  return { forbids: tool === 'Read' ? 'read' : 'change', covers, refusal: refusalBy(kind, text) };
}

/** A rule for Bash: all of it, a command, a prefix (`npm test:*`) or a pattern (`npm * --watch`). */
export function commandRule(kind: RuleKind, text: string): PermissionRule | undefined {
  const [match, specifier = '*'] = /^Bash(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!match) return undefined;
  const literal = (part: string) => part.replace(/[^\w ]/g, '\\$&');
  const stem = specifier.replace(/[: ]\*$/, '');
  const pattern = new RegExp(`^${stem.split('*').map(literal).join('.*')}${stem === specifier ? '' : '( .*)?'}$`, 's');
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
