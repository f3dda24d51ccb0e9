// The thread in which all work on outlines is done. It takes one request at a time.
import { join } from 'node:path';
import { parentPort } from 'node:worker_threads';
import { Refusal } from '../../base/errors';
import type { Outline } from './definition';
import { findOutline, renderOutline } from './outline';
import { summarise } from './summary';
import { findSymbol } from './symbols';

export interface OutlineRequest {
  /** The file's name, which tells its language. */
  name: string;
  text: string;
  maxChars: number;
  symbol?: string;
}

/** Each gives no more than its caller needs, since a large reply would take the caller's time to receive. */
const ANSWERS = {
  definitions: (outline: Outline) => outline,
  outline: (outline: Outline, { maxChars }: OutlineRequest) => renderOutline(outline, maxChars),
  summary: ({ definitions }: Outline, { text, maxChars }: OutlineRequest) => summarise(text, definitions, maxChars),
  symbol: (outline: Outline, { symbol = '', name }: OutlineRequest) => findSymbol(outline, symbol, name),
};

export type Question = keyof typeof ANSWERS;
export type Answer<Asked extends Question> = ReturnType<(typeof ANSWERS)[Asked]>;
export type WorkerRequest = OutlineRequest & { question: Question; mayParse: boolean };
export type WorkerReply<Asked extends Question> =
  { answer: Answer<Asked> } | { refusal: Pick<Refusal, 'code' | 'message' | 'suggestion'> };

async function replyTo(request: WorkerRequest): Promise<WorkerReply<Question>> {
  const outline = await findOutline(
    request.name,
    request.text,
    request.mayParse ? join(__dirname, 'grammars') : undefined,
  );
  try {
    return { answer: ANSWERS[request.question](outline, request) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: { code: error.code, message: error.message, suggestion: error.suggestion } };
  }
}

// Any other failure ends the thread, and with it a parser that may be damaged.
parentPort?.on(
  'message',
  (request: WorkerRequest) => void replyTo(request).then((reply) => parentPort?.postMessage(reply)),
);
