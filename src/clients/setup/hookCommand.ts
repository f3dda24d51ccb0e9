import { join } from 'node:path';
import { IS_WINDOWS } from '../../core/base/platform';
import type { Launcher } from '../runtime';

/** A line for a POSIX shell that runs `script` as the server would be run. A command hook takes no environment but this way. */
export function throughShell({ command, args, env }: Launcher, script: string): string {
  const quote = (text: string) => `'${text.replaceAll("'", `'\\''`)}'`;
  const variables = Object.entries(env).map(([name, value]) => `${name}=${quote(value)} `);
  return `${variables.join('')}exec ${[command, ...args.slice(0, -1), script].map(quote).join(' ')}`;
}

/** PowerShell cannot replace itself with the program, so it tells that which process started it. */
export function throughPowerShell({ command, env }: Launcher, script: string, client: string): string {
  const quote = (text: string) => `'${text.replace(/['\u2018-\u201B]/g, '$&$&')}'`;
  const variables = Object.entries(env).map(([name, value]) => `Set-Item Env:${name} ${quote(value)}; `);
  const parent = '(Get-CimInstance Win32_Process -Filter ProcessId=$PID).ParentProcessId';
  return `${variables.join('')}& ${quote(command)} ${quote(script)} ${client} ${parent}`;
}

/** What a client's command hooks run: see `relay/main.ts`. */
export function hookCommand(launcher: Launcher, runtime: string, client: string): string {
  const script = join(runtime, 'hook.js');
  return IS_WINDOWS ? throughPowerShell(launcher, script, client) : `${throughShell(launcher, script)} ${client}`;
}
