// What a Claude Code conversation carries from its start, and which of that could be switched off.
import type { ConversationUsage } from '../../../core/usage/requests';
import catalogue from '../../catalogue.generated.json';
import { PLUGIN_NAME, SERVER_NAME, TOOL_PREFIX } from '../settings';

/** A `feature` is one of the client's tools, and a `group` is one of ours. A `server` is named as in its tools' names. */
export interface OpeningPart {
  kind: 'feature' | 'skill' | 'server' | 'group';
  name: string;
}

/** `KIND:NAME`. */
export type PartKey = string;

/** The large tools that the client works without. With the skills below, as characters measured in Claude Code 2.1.358. */
export const OPTIONAL_TOOLS = { Workflow: 5745, ScheduleWakeup: 4668, ReportFindings: 2510 };
export const BUNDLED_SKILLS = {
  dataviz: 1448,
  'claude-api': 1187,
  'code-review': 1076,
  'update-config': 708,
  run: 369,
  loop: 345,
  'plugin-authoring': 276,
  'workflow-authoring': 253,
  'keybindings-help': 249,
  'fewer-permission-prompts': 192,
  simplify: 189,
};

const OUR_SERVER = `plugin:${PLUGIN_NAME}:${SERVER_NAME}`;
const GROUP_OF_TOOL = new Map(catalogue.tools.map(({ name, group }) => [TOOL_PREFIX + name, group]));

export const splitKey = (key: string): [kind: string, name: string] => {
  const colon = key.indexOf(':');
  return [key.slice(0, colon), key.slice(colon + 1)];
};

export const partOf = (key: PartKey): OpeningPart => {
  const [kind, name] = splitKey(key);
  return { kind: kind as OpeningPart['kind'], name };
};

/** Only recent clients log their tools. */
export const showsOpening = ({ opening = {} }: ConversationUsage): boolean =>
  Object.keys(opening).some((key) => key.startsWith('tool:'));

/** The characters that switching each part off would have spared a conversation. */
export function partsCarriedBy(conversation: ConversationUsage): Map<PartKey, number> {
  const parts = new Map<PartKey, number>();
  const add = (key: PartKey | undefined, chars: number) => key && parts.set(key, (parts.get(key) ?? 0) + chars);
  const shown = Object.entries(conversation.opening ?? {}).map(([key, chars]) => [...splitKey(key), chars] as const);
  for (const [kind, name, chars] of shown) {
    if (kind === 'tool' || kind === 'deferred') add(partOfTool(name), chars);
    else if (kind === 'skill' && canBeHidden(name)) add(`skill:${name}`, chars);
    else if (kind === 'mcp' && canBeDeniedByName(name)) add(`server:${name}`, chars);
  }
  if (conversation.opening?.[`mcp:${OUR_SERVER}`])
    for (const [group, text] of Object.entries(catalogue.instructions))
      if (parts.has(`group:${group}`)) add(`group:${group}`, text.length);

  if (!conversation.agent && !showsOpening(conversation)) {
    for (const [name, chars] of Object.entries(OPTIONAL_TOOLS))
      if (!parts.has(`feature:${name}`)) add(`feature:${name}`, chars);
    if (!shown.some(([kind]) => kind === 'skill'))
      for (const [name, chars] of Object.entries(BUNDLED_SKILLS)) add(`skill:${name}`, chars);
  }
  return parts;
}

/** By the model, or by the person with a slash command. */
export function partsUsedBy(conversation: ConversationUsage): PartKey[] {
  const { requests, opening = {} } = conversation;
  const calls = new Set(requests.flatMap((request) => request.calls ?? []));
  const commands = Object.keys(opening)
    .map(splitKey)
    .flatMap(([kind, name]) => (kind === 'command' ? [name] : []));
  return [
    ...[...calls].flatMap((call) =>
      call.startsWith('Skill:') ? `skill:${splitKey(call)[1]}` : (partOfTool(call) ?? []),
    ),
    // A server's prompts are commands, named as its tools are.
    ...commands.map((name) => partOfTool(name) ?? `skill:${name}`),
    // This call does not show whose resource was read.
    ...(calls.has('ReadMcpResourceTool')
      ? [...partsCarriedBy(conversation).keys()].filter((key) => partOf(key).kind === 'server')
      : []),
  ];
}

/** No setting hides one skill of a plugin, whose name has a colon. Of stranger names, the calls are not recorded. */
const canBeHidden = (skill: string) => /^[a-z][\w.-]{0,99}$/i.test(skill);

/** Any other name is spelled differently in those of its tools, so their calls could not be matched to it. */
const canBeDeniedByName = (server: string) => partOfTool(`mcp__${server}__tool`) === `server:${server}`;

function partOfTool(tool: string): PartKey | undefined {
  if (Object.hasOwn(OPTIONAL_TOOLS, tool)) return `feature:${tool}`;
  if (tool.startsWith(TOOL_PREFIX)) return GROUP_OF_TOOL.has(tool) ? `group:${GROUP_OF_TOOL.get(tool)}` : undefined;
  const server = /^mcp__([\w-]+?)__/.exec(tool)?.[1];
  // The client itself relies on the server of the editor that it runs in.
  return server && server !== 'ide' ? `server:${server}` : undefined;
}
