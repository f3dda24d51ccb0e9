// The change that switches off what is carried and never used.
import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../../core/base/groupBy';
import { formatNumber } from '../../../core/base/text';
import type { SettingEdit } from '../../../core/settings/reversibleEdits';
import { MIN_REQUESTS, type Change, type Withheld } from '../../../core/usage/advice/changes';
import type { ConversationUsage } from '../../../core/usage/requests';
import { estimateTokensOfBytes } from '../../../core/usage/tokens';
import {
  BUNDLED_SKILLS,
  partOf,
  partsCarriedBy,
  partsUsedBy,
  showsOpening,
  splitKey,
  type OpeningPart,
} from './openingParts';
import { latestOfEachProject, type Situation } from './situation';

/** Nearly half of what the client itself opens with. */
const OUTSIZED_MEMORY_TOKENS = 5000;

const LOSSES: Record<OpeningPart['kind'], (names: string) => string> = {
  feature: (names) => `Of the client's tools: ${names}.`,
  server: (names) => `Of your MCP servers, with any hooks that call them: ${names}.`,
  group: (names) => `Of our tool groups: ${names}.`,
  skill: () => 'The model no longer picks the skills below by itself, but their slash commands still work.',
};

export function openingChange(situation: Situation): Change | Withheld {
  const { conversations, own } = situation;
  const carried = new Map(conversations.map((conversation) => [conversation, partsCarriedBy(conversation)]));
  const used = new Set(conversations.flatMap(partsUsedBy));
  const latest = latestOfEachProject(conversations);
  const requestsWith = (key: string) =>
    [...carried].reduce((sum, [{ requests }, parts]) => sum + (parts.has(key) ? requests.length : 0), 0);
  // What has been removed since is no longer carried, and what was added lately has had no chance to be used.
  const keys = [...new Set(latest.flatMap((conversation) => [...(carried.get(conversation)?.keys() ?? [])]))].filter(
    (key) => !used.has(key) && requestsWith(key) >= MIN_REQUESTS && !isOff(partOf(key), situation),
  );
  if (keys.length === 0) return { id: 'opening', reason: 'Nothing that can be switched off goes unused.' };

  const parts = keys.map(partOf);
  const toolGroups = own.settings.toolGroups.filter((group) => !keys.includes(`group:${group}`));
  const edits = parts.flatMap((part) => editFor(part, situation) ?? []);
  if (toolGroups.length < own.settings.toolGroups.length)
    edits.push({ file: own.file, action: 'set', path: ['toolGroups'], value: toolGroups });
  const losses = [...groupBy(parts, ({ kind }) => kind)].map(([kind, alike]) =>
    LOSSES[kind](alike.map(({ name }) => name).join(', ')),
  );
  const sizes = latest.every(showsOpening) ? '' : ' (with the sizes in a recent client, where a transcript has none)';
  return {
    id: 'opening',
    title: `Switch off what is carried and never used${sizes}`,
    givesUp: [
      ...losses,
      ...(edits.some(({ path }) => path[0] === 'permissions') ? ['Running sessions lose their cache once.'] : []),
    ].join(' '),
    scenario: {
      trimmedChars: (conversation) => keys.reduce((sum, key) => sum + (carried.get(conversation)?.get(key) ?? 0), 0),
    },
    edits,
  };
}

/** What the user wrote is theirs to shorten. */
export function outsizedMemoryNotes(conversations: ConversationUsage[]): string[] {
  const sizes = new Map(latestOfEachProject(conversations).flatMap(({ opening = {} }) => Object.entries(opening)));
  return [...sizes].flatMap(([key, chars]) => {
    const [kind, path] = splitKey(key);
    const tokens = estimateTokensOfBytes(chars);
    return kind === 'memory' && tokens >= OUTSIZED_MEMORY_TOKENS
      ? [`${path} is about ${formatNumber(tokens)} tokens, which every request carries. It is yours to shorten.`]
      : [];
  });
}

function isOff({ kind, name }: OpeningPart, { client, own }: Situation): boolean {
  const isDenied = (...rules: string[]) => rules.some((rule) => client.list('permissions', 'deny').includes(rule));
  const isOn = (setting: string) => client.find(setting)?.value === true;
  switch (kind) {
    case 'feature':
      return isDenied(name) || (name === 'Workflow' && isOn('disableWorkflows'));
    case 'skill':
      return (
        client.find('skillOverrides', name) !== undefined ||
        (Object.hasOwn(BUNDLED_SKILLS, name) && isOn('disableBundledSkills'))
      );
    case 'server':
      return (
        isDenied(`mcp__${name}`, `mcp__${name}__*`) ||
        client.list('disabledMcpjsonServers').includes(name) ||
        client.list('deniedMcpServers').some((entry) => isDeepStrictEqual(entry, { serverName: name }))
      );
    case 'group':
      return !own.settings.toolGroups.some((group) => group === name);
  }
}

function editFor({ kind, name }: OpeningPart, { client, conversations }: Situation): SettingEdit | undefined {
  const file = client.userFile;
  const deny = (value: string): SettingEdit => ({ file, action: 'add', path: ['permissions', 'deny'], value });
  switch (kind) {
    case 'feature':
      return deny(name);
    case 'skill':
      return { file, action: 'set', path: ['skillOverrides', name], value: 'user-invocable-only' };
    case 'server':
      // A rule leaves the server's instructions in. But only those give its exact name, which the other setting needs.
      return conversations.some(({ opening }) => opening?.[`mcp:${name}`] !== undefined)
        ? { file, action: 'add', path: ['deniedMcpServers'], value: { serverName: name } }
        : deny(`mcp__${name}`);
    case 'group':
      return undefined;
  }
}
