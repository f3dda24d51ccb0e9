import type { Node } from '@vscode/tree-sitter-wasm';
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
  /** False for a prototype, an overload's signature and the like. */
  hasBody: boolean;
}

export interface Outline {
  definitions: Definition[];
  /** Why definitions may be missing, as a sentence. */
  caveat?: string;
  /** It goes by indentation alone, and so knows only the outermost blocks. */
  isRough?: boolean;
}

/** What a node defines, apart from where it stands. */
export interface Heading {
  /** Its name, after those of any scopes that it names itself. */
  names: string[];
  nameNode: Node;
  signature: string;
  isCode: boolean;
  hasBody: boolean;
}

export const MAX_SIGNATURE_LENGTH = 160;
