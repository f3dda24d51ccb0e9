import { objectOf, objectsOf, stringsOf, textOf, type TranscriptRow } from './transcriptRows';

/** The parts of the opening context that a row names, with their characters. */
export function openingOf({ type, raw }: TranscriptRow): Record<string, number> | undefined {
  const attachment = objectOf(raw.attachment);
  const added = stringsOf(attachment.addedNames);
  if (type === 'api-request-shape') {
    const tools = objectsOf(objectOf(raw.shape).tools).filter((tool) => !tool.defer_loading);
    return sized('tool', tools, (tool) => [tool.name, JSON.stringify(tool).length]);
  }
  switch (attachment.type) {
    case 'deferred_tools_delta':
      return sized('deferred', added, (name) => [name, name.length + 1]);
    case 'mcp_instructions_delta':
      return sized('mcp', added, (name, index) => [name, stringsOf(attachment.addedBlocks)[index]?.length ?? 0]);
    case 'skill_listing': {
      const nameOf = (entry: string) => /^(\S+?):?(\s|$)/.exec(entry)?.[1];
      const entries = textOf(attachment.content).split(/^- /m);
      const listed = entries.filter((entry) => stringsOf(attachment.names).some((name) => name === nameOf(entry)));
      return sized('skill', listed, (entry) => [nameOf(entry), entry.length + 2]);
    }
    case 'instructions':
      return sized('memory', objectsOf(attachment.files), (file) => [file.path, textOf(file.content).length]);
    default:
      return undefined;
  }
}

const sized = <Item>(kind: string, items: Item[], measure: (item: Item, index: number) => [unknown, number]) =>
  Object.fromEntries(items.map(measure).map(([name, chars]) => [`${kind}:${textOf(name).slice(0, 300)}`, chars]));
