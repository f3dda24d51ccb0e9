import iconv from 'iconv-lite';
import { Refusal } from '../base/errors';

/** A file's text, and what is needed to turn it back into the same bytes. */
export interface DecodedText {
  text: string;
  encoding: string;
  bom: boolean;
}

const BOMS = [
  ['efbbbf', 'utf8'],
  ['fffe', 'utf16le'],
  ['feff', 'utf16be'],
] as const;

/** Undefined for a binary file. */
export function decode(bytes: Buffer, configured: string, name: string): DecodedText | undefined {
  const marked = BOMS.find(([mark]) => bytes.toString('hex', 0, 3).startsWith(mark))?.[1];
  const encoding = marked ?? configured;
  const text = iconv.decode(bytes, encoding);
  if (text.slice(0, 8192).includes('\0')) return undefined;
  const decoded = { text, encoding, bom: marked !== undefined };
  if (encode(decoded).equals(bytes)) return decoded;
  throw new Refusal(
    'encoding',
    `${name} is not valid ${encoding} text.`,
    'If it is text, name its encoding in the "encoding" setting, as in: oracle config set encoding windows-1252',
  );
}

export const encode = ({ text, encoding, bom }: DecodedText): Buffer => iconv.encode(text, encoding, { addBOM: bom });

/** Refuses text that the file's encoding has no bytes for, which would otherwise become question marks. */
export function encodeExactly(decoded: DecodedText, name: string): Buffer {
  const bytes = encode(decoded);
  if (iconv.decode(bytes, decoded.encoding, { stripBOM: decoded.bom }) === decoded.text) return bytes;
  throw new Refusal(
    'encoding',
    `The new text has characters that ${name}, in ${decoded.encoding}, cannot hold.`,
    'Nothing was written.',
  );
}
