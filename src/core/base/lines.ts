/** The lines of `text`, each with its line break. A final line break starts no further line. */
export const splitLines = (text: string): string[] => (text ? text.split(/(?<=\n)/) : []);

/** The items of a list in which each ends with a NUL, as git's `-z` prints it. One that was cut short is left out. */
export const splitNulList = (text: string): string[] => text.split('\0').slice(0, -1);

export const joinNulList = (items: string[]): string => items.map((item) => `${item}\0`).join('');

export function countLines(text: string): number {
  let lines = text && !text.endsWith('\n') ? 1 : 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) lines++;
  return lines;
}

/** Where line `line` starts, counting from 1 at index `from`; the text's length if there is no such line. */
export function startOfLine(text: string, line: number, from = 0): number {
  for (let left = line - 1; left > 0 && from < text.length; left--) from = text.indexOf('\n', from) + 1 || text.length;
  return from;
}

export const withLineNumbers = (text: string, start: number): string =>
  splitLines(text)
    .map((line, index) => `${start + index}\t${line}`)
    .join('');
