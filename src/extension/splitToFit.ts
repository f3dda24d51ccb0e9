import { truncate } from '../core/base/text';
import { MAX_BODY_CHARS } from '../core/bus/messages/limits';

/**
 * Cuts `text` into pieces that each fit in a message once `frame` has been put around them, between lines where it can.
 * `frame` is told which lines a piece has, counted from 0.
 */
export function splitToFit<Piece extends { text: string }>(
  text: string,
  frame: (piece: string, firstLine: number, lastLine: number) => Piece,
): Piece[] {
  const pieces: Piece[] = [];
  let rest = text;
  let line = 0;
  let length = MAX_BODY_CHARS;
  while (rest !== '' || pieces.length === 0) {
    const lineEnd = rest.length > length ? rest.lastIndexOf('\n', length) : -1;
    const taken = lineEnd > 0 ? rest.slice(0, lineEnd) : truncate(rest, length);
    const lastLine = line + taken.split('\n').length - 1;
    const piece = frame(taken, line, lastLine);
    if (piece.text.length > MAX_BODY_CHARS) {
      length = Math.floor(taken.length * 0.95);
      continue;
    }
    pieces.push(piece);
    const breaks = lineEnd > 0 ? 1 : 0;
    rest = rest.slice(taken.length + breaks);
    line = lastLine + breaks;
    length = MAX_BODY_CHARS;
  }
  return pieces;
}
