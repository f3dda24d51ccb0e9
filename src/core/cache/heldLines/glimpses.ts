import { MAX_CACHED_FILE_BYTES, readBytes } from '../../workspace/disk';
import { decode } from '../../workspace/encoding';
import type { Conversation } from './conversation';

/** A search, a diff or a test's output may have quoted any version of a file. */
export interface Glimpse {
  /** What was asked, and what came back. */
  request: string;
  reply: string;
  /** Set where naming a file is common and quoting it rare, as in a shell. It must then hold one of the file's lines. */
  mustQuote?: boolean;
}

const QUOTED_CHARS = 40;

/**
 * Forgets each held file that a glimpse names and that is no longer as the conversation holds it. Were it put back,
 * "as you last saw them" would not be true.
 */
export function noteGlimpse(
  conversation: Conversation,
  { request, reply, mustQuote }: Glimpse,
  encoding: string,
  isSettled: (path: string) => boolean,
): void {
  const isNamed = (name: string) => request.includes(name) || reply.includes(name);
  const quotes = (text: string) =>
    text.split('\n').some((line) => /\w/.test(line) && reply.includes(line.trim().slice(0, QUOTED_CHARS)));
  for (const path of conversation.pathsNamed(isNamed).filter(isSettled)) {
    try {
      const text = decode(readBytes(path, path, MAX_CACHED_FILE_BYTES).bytes, encoding, path)?.text ?? '';
      if (!mustQuote || quotes(text)) conversation.forgetUnlessCurrent(path, text);
    } catch {
      conversation.forget(path);
    }
  }
}
