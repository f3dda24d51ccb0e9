import type { Environment } from '../core/base/environment';
import { Refusal } from '../core/base/errors';
import { claude } from './claude/descriptor';
import { codex } from './codex/descriptor';
import { cursor } from './cursor/descriptor';
import type { ClientDescriptor, With } from './descriptor';
import { gemini } from './gemini/descriptor';
import { hermes } from './hermes/descriptor';
import { openClaw } from './openclaw/descriptor';
import { openCode } from './opencode/descriptor';
import { vsCode } from './vscode/descriptor';

/** Where several would do, the first is taken. */
export const CLIENTS: ClientDescriptor[] = [claude, codex, gemini, openCode, cursor, vsCode, openClaw, hermes];

export const clientsWith = <Part extends keyof ClientDescriptor>(part: Part) =>
  CLIENTS.filter((client): client is With<Part> => client[part] !== undefined);

export const namesOf = (clients: ClientDescriptor[]): string[] =>
  clients.flatMap(({ name, alias }) => (alias ? [name, alias] : [name]));

export function clientNamed<Client extends ClientDescriptor>(clients: Client[], given: string): Client {
  const found = clients.find(({ name, alias }) => given === name || given === alias);
  if (found) return found;
  throw new Refusal(
    'invalid_argument',
    `"${given}" is no client for this.`,
    `Choose among ${namesOf(clients).join(', ')}.`,
  );
}

/** The client that set-up wrote this server's entry for. Claude Code's plugin names none. */
export const configuredClient = ({ ORACLE_CLIENT }: Environment): ClientDescriptor | undefined =>
  CLIENTS.find((client) => client !== claude && client.name === ORACLE_CLIENT);

export const clientByMcpName = (name = ''): ClientDescriptor | undefined =>
  CLIENTS.find(({ mcpName }) => mcpName?.test(name));
