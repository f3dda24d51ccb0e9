import { parse as parseToml, stringify as toToml } from 'smol-toml';
import { Refusal } from '../../core/base/errors';
import { removeJsonValue, setJsonValue } from '../../core/settings/jsonEdits';
import { isJsonObject, parseJsonText } from '../../core/settings/jsonFile';
import type { Launcher } from '../runtime';

export const ENTRY_NAME = 'oracle';

/** How to read and edit one kind of settings file without touching the rest of it. */
interface Format {
  /** Throws for a file that is not valid. */
  parse: (text: string) => Record<string, unknown>;
  add: (text: string, key: string, entry: object) => string;
  remove: (text: string, key: string) => string;
  /** What is left of a file that we made, once our entry is gone. */
  empty: string;
}

export interface ClientFormat {
  /** In the project. The first that exists is used, else the first. */
  files: [string, ...string[]];
  /** The key that holds the servers. */
  key: string;
  entry: (server: Launcher) => object;
  /** With none, the entry is only printed. */
  format?: Format;
  note?: string;
}

const json: Format = {
  parse(text) {
    const { value, cause } = parseJsonText(text);
    if (cause) throw new Error(cause);
    return value;
  },
  add: (text, key, entry) => setJsonValue(text, [key, ENTRY_NAME], entry),
  remove(text, key) {
    const without = removeJsonValue(text, [key, ENTRY_NAME]);
    const servers = parseJsonText(without).value[key];
    return isJsonObject(servers) && Object.keys(servers).length === 0 ? removeJsonValue(without, [key]) : without;
  },
  empty: '{\n}\n',
};

const toml: Format = {
  parse: (text) => parseToml(text.replace(/^\uFEFF/, '')),
  add(text, key, entry) {
    const lineBreak = text.includes('\r\n') ? '\r\n' : '\n';
    const table = toToml({ [key]: { [ENTRY_NAME]: entry } })
      .trimEnd()
      .replaceAll('\n', lineBreak);
    return `${text}${text ? lineBreak : ''}${table}${lineBreak}`;
  },
  /** Each of our tables, with the line break before it, up to its last line that is neither blank nor a comment. */
  remove(text, key) {
    const header = String.raw`[ \t]*\[\s*${key}\s*\.\s*"?${ENTRY_NAME}"?\s*(\.[^\]\n]*)?\].*`;
    const tables = new RegExp(
      String.raw`(^|\r?\n)(?:${header}(?:(?:\s*\n[ \t]*#.*)*\s*\n[ \t]*[^\s[#].*)*(?:\s*\n(?=${header}))?)+(\r?\n)?`,
    );
    const without = text.replace(tables, '');
    if (without === text)
      throw new Refusal(
        'invalid_settings',
        `"${ENTRY_NAME}" is not written as a table of its own.`,
        'Remove it by hand.',
      );
    return without.length > 0 && text.indexOf(without) !== 0 ? text.replace(tables, '$1') : without;
  },
  empty: '',
};

/** Longer than the longest wait for mail. */
const TIMEOUT_SECONDS = 660;

const plain = ({ command, args, env }: Launcher) => ({ command, args, ...(Object.keys(env).length > 0 && { env }) });

export const CLIENTS: Record<string, ClientFormat> = {
  codex: {
    files: ['.codex/config.toml'],
    key: 'mcp_servers',
    entry: (server) => ({ tool_timeout_sec: TIMEOUT_SECONDS, ...plain(server) }),
    format: toml,
    note: 'Codex reads it once you have trusted the project.',
  },
  opencode: {
    files: ['opencode.json', 'opencode.jsonc'],
    key: 'mcp',
    entry: ({ command, args, env }) => ({
      type: 'local',
      command: [command, ...args],
      environment: env,
      timeout: TIMEOUT_SECONDS * 1000,
    }),
    format: json,
  },
  gemini: {
    files: ['.gemini/settings.json'],
    key: 'mcpServers',
    entry: (server) => ({ ...plain(server), timeout: TIMEOUT_SECONDS * 1000 }),
    format: json,
    note: 'Gemini CLI reads it once you have trusted the folder.',
  },
  openclaw: { files: ['openclaw.json'], key: 'mcp', entry: (server) => ({ servers: { [ENTRY_NAME]: plain(server) } }) },
  hermes: {
    files: ['~/.hermes/config.yaml'],
    key: 'mcp_servers',
    entry: (server) => ({ [ENTRY_NAME]: plain(server) }),
  },
};
