import { abbreviate } from '../../base/text';
import { MAX_SIGNATURE_LENGTH, type Definition } from './definition';

interface SectionHeading {
  line: number;
  level: number;
  name: string;
}

const MIN_CHUNK_LINES = 100;

/** Each heading reaches to the next that is not below it. */
function toSections(headings: SectionHeading[], lines: string[]): Definition[] {
  const open: (Definition & { level: number })[] = [];
  return headings.map(({ line, level, name }) => {
    for (let last = open.at(-1); last && last.level >= level; last = open.at(-1)) {
      last.end = line - 1;
      open.pop();
    }
    const signature = abbreviate(lines[line - 1]?.slice(0, 1000).trim() ?? '', MAX_SIGNATURE_LENGTH);
    const qualifiedName = [open.at(-1)?.qualifiedName, name].filter(Boolean).join('.');
    const section = {
      name,
      qualifiedName,
      signature,
      level,
      depth: open.length,
      start: line,
      end: lines.length,
      nameLine: line,
      commentStart: line,
      hasBody: true,
    };
    open.push(section);
    return section;
  });
}

export function markdownSections(lines: string[]): Definition[] {
  const headings: SectionHeading[] = [];
  // Front matter is skipped as a fenced block is.
  let fence = lines[0]?.trim() === '---' ? '---' : undefined;
  lines.forEach((raw, index) => {
    const line = raw.slice(0, 1000).trimEnd();
    if (fence) {
      if (index > 0 && line.trim().startsWith(fence)) fence = undefined;
      return;
    }
    fence = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    const [, marks, title] = /^ {0,3}(#{1,6})\s+(.*)$/.exec(line) ?? [];
    const underline =
      /^[^\s|>*-]/.test(line) && !lines[index - 1]?.trim()
        ? /^(=+|-+)\s*$/.exec(lines[index + 1] ?? '')?.[0]
        : undefined;
    if (marks && title) headings.push({ line: index + 1, level: marks.length, name: title.replace(/ #+$/, '') });
    else if (underline && !fence)
      headings.push({ line: index + 1, level: underline.startsWith('=') ? 1 : 2, name: line });
  });
  return toSections(headings, lines);
}

/** For any other text: the outermost lines that open a block or a `[section]`, or failing those, even chunks. */
export function plainSections(lines: string[]): Definition[] {
  const indents = lines.map((line) => line.slice(0, 200).search(/\S/));
  const openers = indents.flatMap((indent, index) => {
    const opens = (indents[index + 1] ?? 0) > indent || /^\[.+\]\s*$/.test(lines[index]?.slice(0, 200) ?? '');
    if (indent < 0 || !opens) return [];
    // A brace on a line of its own belongs to the heading above it.
    const above = lines[index - 1]?.slice(0, 200) ?? '';
    const hasHeading = lines[index]?.trim() === '{' && indents[index - 1] === indent && /[^,;}]$/.test(above.trimEnd());
    return [hasHeading ? index - 1 : index];
  });
  const levels = [...new Set(openers.map((index) => indents[index] ?? 0))].sort((a, b) => a - b);
  const outermost = levels
    .map((level) => openers.filter((index) => indents[index] === level))
    .find((found) => found.length > 1);
  const chunk = Math.max(MIN_CHUNK_LINES, Math.ceil(lines.length / 50));
  const starts = outermost ?? Array.from({ length: Math.ceil(lines.length / chunk) }, (_, index) => index * chunk);
  const nameOf = (line = '') => (/[\w.-]+(?=["']?\s*[:(={\]])/.exec(line) ?? /[\w.-]+/.exec(line))?.[0] ?? '';
  return toSections(
    starts.map((index) => ({ line: index + 1, level: 0, name: nameOf(lines[index]?.slice(0, 200)) })),
    lines,
  );
}
