import { homedir } from 'node:os';
import { parse, relative, resolve, sep } from 'node:path';
import ignore from 'ignore';
import { Refusal } from '../../core/base/errors';
import { isInside, realPathOf } from '../../core/base/paths';
import type { AccessKind } from '../../core/workspace/access';

/** One of the user's deny or ask rules. We cannot ask on Claude Code's behalf, so both refuse. */
export interface PermissionRule {
  kind: 'deny' | 'ask';
  text: string;
  tool: string;
  covers: (subject: string) => boolean;
}

interface Bases {
  /** Where a pattern that starts with one slash is anchored. */
  settingsFolder: string;
  projectFolders: string[];
}

/** Undefined for other rules, and for a blanket denial of a file tool, which is how people switch to ours. */
export function pathRule(kind: PermissionRule['kind'], text: string, bases: Bases): PermissionRule | undefined {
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
  const matcher = ignore({ allowRelativePaths: true }).add(spellings);
  const roots = [...new Set(folders.flatMap((folder) => [folder, realPathOf(folder)]))];
  const covers = (path: string) =>
    roots.some(
      (root) => path !== root && isInside(path, root) && matcher.ignores(relative(root, path).replaceAll(sep, '/')),
    );
  return { kind, text, tool, covers };
}

/** A rule for Bash: all of it, a command, a prefix (`npm test:*`) or a pattern (`npm * --watch`). */
export function commandRule(kind: PermissionRule['kind'], text: string): PermissionRule | undefined {
  const [match, specifier = '*'] = /^Bash(?:\((.*)\))?$/s.exec(text.trim()) ?? [];
  if (!match) return undefined;
  const literal = (part: string) => part.replace(/[^\w ]/g, '\\$&');
  const stem = specifier.replace(/[: ]\*$/, '');
  const pattern = new RegExp(`^${stem.split('*').map(literal).join('.*')}${stem === specifier ? '' : '( .*)?'}$`, 's');
  return {
    kind,
    text,
    tool: 'Bash',
    covers: (command) => pattern.test(command) || pattern.test(command.replaceAll("'", '')),
  };
}

export function assertCommandAllowed(rules: PermissionRule[], command: string): void {
  const rule = rules.find(({ tool, covers }) => tool === 'Bash' && covers(command));
  if (rule) throw refusalBy(rule, `"${command}"`);
}

export function findPathRule(
  rules: PermissionRule[],
  paths: string[],
  purpose: AccessKind,
): PermissionRule | undefined {
  // A change shows some of the file, so the rules for reading bind it too.
  const tools = purpose === 'read' ? ['Read'] : ['Read', 'Edit', 'Write'];
  return rules.find(({ tool, covers }) => tools.includes(tool) && paths.some(covers));
}

export function assertPathAllowed(rules: PermissionRule[], paths: string[], name: string, purpose: AccessKind): void {
  const rule = findPathRule(rules, paths, purpose);
  if (rule) throw refusalBy(rule, name);
}

function refusalBy({ kind, text }: PermissionRule, subject: string): Refusal {
  return kind === 'deny'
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
}
