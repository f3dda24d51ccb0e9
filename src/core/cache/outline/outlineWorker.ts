// The thread in which outlines, and other replies that take long to work out, are made. It takes one request at a time.
import { join } from 'node:path';
import { parentPort } from 'node:worker_threads';
import { Refusal, type RefusalData } from '../../base/errors';
import { worthwhileDiff } from '../files/unifiedDiff';
import { findOutline, renderOutline } from './outline';
import { summariseFile } from './summary';
import { findSymbol } from './symbols';

export interface OutlineRequest {
  /** The file's name, which tells its language. */
  name: string;
  text: string;
  maxChars: number;
  symbol?: string;
  earlierText?: string;
}

type Task = OutlineRequest & { mayParse: boolean };

const outlineOf = ({ name, text, mayParse }: Task) =>
  findOutline(name, text, mayParse ? join(__dirname, 'grammars') : undefined);

/** Each gives no more than its caller needs, since a large reply would take the caller's time to receive. */
const ANSWERS = {
  definitions: outlineOf,
  outline: async (task: Task) => renderOutline(await outlineOf(task), task.maxChars),
  summary: async (task: Task) => summariseFile(task.text, (await outlineOf(task)).definitions, task.maxChars),
  symbol: async (task: Task) => findSymbol(await outlineOf(task), task.symbol ?? '', task.name),
  diff: ({ earlierText = '', text }: Task) => worthwhileDiff(earlierText, text),
};

export type Question = keyof typeof ANSWERS;
export type Answer<Asked extends Question> = Awaited<ReturnType<(typeof ANSWERS)[Asked]>>;
export type WorkerRequest = Task & { question: Question };
export type WorkerReply<Asked extends Question> = { answer: Answer<Asked> } | { refusal: RefusalData };

async function replyTo(request: WorkerRequest): Promise<WorkerReply<Question>> {
  try {
    return { answer: await ANSWERS[request.question](request) };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { refusal: error.toJSON() };
  }
}

// Any other failure ends the thread, and with it a parser that may be damaged.
parentPort?.on(
  'message',
  (request: WorkerRequest) => void replyTo(request).then((reply) => parentPort?.postMessage(reply)),
);
