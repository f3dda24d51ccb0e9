/** A marker-free rewrite needs no way back, but a smaller saving is not worth a changed format. */
const MIN_SAVING_CHARS = 200;

const NUMBERED = /^(.+?):\d+:/;
/** Without line numbers, only what plainly looks like a path is taken for one. */
const UNNUMBERED = /^([^\s:]*\/[^\s:]+|[^\s:]+\.[a-z]\w*):/i;

function pathOf(row: string): string | undefined {
  const start = row.slice(0, 500);
  const path = NUMBERED.exec(start)?.[1] ?? UNNUMBERED.exec(start)?.[1];
  return path && /\/|\.[a-z]|^[A-Za-z]+$/i.test(path) && !/-\d+-.*\s/.test(path) ? path : undefined;
}

const belongsTo = (row: string, path: string | undefined): path is string =>
  path !== undefined && row.startsWith(path) && /^(:|-\d+-)/.test(row.slice(path.length, path.length + 20));

/** Search output with each path written once, as ripgrep's heading format does. Undefined unless that is exact and worth it. */
export function groupByFile(output: string): string | undefined {
  const rows = output.trimEnd().split('\n');
  // A context row comes before the match that tells its path.
  const upcoming: (string | undefined)[] = [];
  for (let at = rows.length - 1; at >= 0; at--) {
    const row = rows[at] ?? '';
    upcoming[at] = belongsTo(row, upcoming[at + 1]) ? upcoming[at + 1] : (pathOf(row) ?? upcoming[at + 1]);
  }

  const blocks: string[][] = [];
  let path: string | undefined;
  for (const [at, row] of rows.entries()) {
    if (row === '--' && path !== undefined) {
      blocks.at(-1)?.push(row);
      continue;
    }
    if (!belongsTo(row, path)) {
      path = belongsTo(row, upcoming[at]) ? upcoming[at] : undefined;
      blocks.push([path ?? row]);
    }
    if (path !== undefined) blocks.at(-1)?.push(row.slice(path.length + 1));
  }
  const grouped = blocks.map((block) => block.join('\n')).join('\n\n') + output.slice(output.trimEnd().length);
  return output.length - grouped.length >= MIN_SAVING_CHARS && ungroup(grouped) === output ? grouped : undefined;
}

function ungroup(grouped: string): string {
  const rebuilt = grouped
    .trimEnd()
    .split('\n\n')
    .flatMap((block) => {
      const [path = '', ...rows] = block.split('\n');
      return rows.length === 0
        ? [path]
        : rows.map((row) => (row === '--' ? row : `${path}${/^\d+-/.test(row) ? '-' : ':'}${row}`));
    });
  return rebuilt.join('\n') + grouped.slice(grouped.trimEnd().length);
}
