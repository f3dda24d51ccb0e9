import type { LineRange } from '../../base/ranges';

/** A function, type, section or the like. */
export interface Definition extends LineRange {
  name: string;
  /** With the names of what it is in, as in `Cart.total`. */
  qualifiedName: string;
  signature: string;
  depth: number;
  /** The line with its name, which decorators may precede. */
  nameLine: number;
  /** Where its comment begins, or `start` if it has none. */
  commentStart: number;
}

export const MAX_SIGNATURE_LENGTH = 160;
