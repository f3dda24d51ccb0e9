import { join } from 'node:path';
import { IS_WINDOWS } from '../../core/base/platform';
import type { ServerCommand } from '../runtime';

export const shellQuote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;

/** A line for a POSIX shell that runs `script` as the server would be run. A command hook takes no environment but this way. */
export function throughShell({ command, args, env }: ServerCommand, script: string, verb = 'exec '): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value)} `);
  return `${variables.join('')}${verb}${[command, ...args.slice(0, -1), script].map(shellQuote).join(' ')}`;
}

const powerShellQuote = (text: string) => `'${text.replace(/['\u2018-\u201B]/g, '$&$&')}'`;

export function throughPowerShell({ command, env }: ServerCommand, script: string, client: string): string {
  const variables = Object.entries(env).map(([name, value]) => `Set-Item Env:${name} ${powerShellQuote(value)}; `);
  const parent = '(Get-CimInstance Win32_Process -Filter ProcessId=$PID).ParentProcessId';
  return `${variables.join('')}& ${powerShellQuote(command)} ${powerShellQuote(script)} ${client} ${parent}; exit 0`;
}

export const QUIETLY = ' 2>/dev/null || true';

/**
 * What a client's command hooks run: see `relay/main.ts`. The shell tells it which process the client is. The line succeeds even
 * if our files or Node are gone, since a client takes some exit codes for a block.
 */
export function hookCommand(launcher: ServerCommand, runtime: string, client: string): string {
  const script = join(runtime, 'hook.js');
  return IS_WINDOWS
    ? throughPowerShell(launcher, script, client)
    : `${throughShell(launcher, script, '')} ${client} $PPID${QUIETLY}`;
}

export const runsScript = (line: string, script: string): boolean =>
  line.includes(IS_WINDOWS ? powerShellQuote(script) : shellQuote(script));
