/** What a spreadsheet would run as a formula, and what it would turn into a number or a date. */
const NOT_KEPT_AS_TEXT = /^\s*[=+\-@＝＋－＠]|^[\t\r]|^\d[\d\s.,:/%e+-]*$/i;

/** A cell that is meant to be read as a number or a date. */
export interface Figure {
  figure: string | number;
}

function renderCell(cell: string | Figure): string {
  if (typeof cell !== 'string') return String(cell.figure);
  const text = NOT_KEPT_AS_TEXT.test(cell) ? `'${cell}` : cell;
  // In some countries a spreadsheet parts cells at a semicolon.
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const renderCsv = (rows: (string | Figure)[][]): string =>
  rows.map((row) => row.map(renderCell).join(',')).join('\n');
