/** Bytes as text, without any byte order mark: in the encoding that the mark names, and else as UTF-8. */
export { legacyHookDecode as decodeText } from '@exodus/bytes/encoding-lite.js';
