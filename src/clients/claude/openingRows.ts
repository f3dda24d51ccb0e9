import { objectOf, objectsOf, textOf, type TranscriptRow } from './transcriptRows';

/** The parts of the opening context that a row names, with their characters. */
export function openingOf({ type, raw }: TranscriptRow): Record<string, number> | undefined {
  const attachment = objectOf(raw.attachment);
  const sized = (kind: string, parts: [name: unknown, chars: number][]) =>
    Object.fromEntries(parts.map(([name, chars]) => [`${kind}:${textOf(name).slice(0, 300)}`, chars]));
  const strings = (value: unknown) => (Array.isArray(value) ? value.map(textOf) : []);
  if (type === 'api-request-shape') {
    const tools = objectsOf(objectOf(raw.shape).tools).filter((tool) => !tool.defer_loading);
    return sized(
      'tool',
      tools.map((tool) => [tool.name, JSON.stringify(tool).length]),
    );
  }
  switch (attachment.type) {
    case 'deferred_tools_delta':
      return sized(
        'deferred',
        strings(attachment.addedNames).map((name) => [name, name.length + 1]),
      );
    case 'mcp_instructions_delta':
      return sized(
        'mcp',
        strings(attachment.addedNames).map((name, index) => [
          name,
          strings(attachment.addedBlocks)[index]?.length ?? 0,
        ]),
      );
    case 'skill_listing':
      return sized(
        'skill',
        textOf(attachment.content)
          .split(/^- /m)
          .flatMap((entry): [string, number][] => {
            const name = /^(\S+?):?(\s|$)/.exec(entry)?.[1];
            return name && strings(attachment.names).includes(name) ? [[name, entry.length + 2]] : [];
          }),
      );
    case 'instructions':
      return sized(
        'memory',
        objectsOf(attachment.files).map((file) => [file.path, textOf(file.content).length]),
      );
    default:
      return undefined;
  }
}
