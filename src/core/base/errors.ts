import { actionsIn, renderLines, wordsIn, type Action, type Line, type Reader } from './actions';

/** A refusal as data. Code goes by its `code` and `actions`, and never by its words. */
export interface RefusalData {
  code: string;
  message: string;
  /** What to do, in words that suit every face. */
  suggestion?: string;
  /** What another program printed. It is shown whole, and as text. */
  evidence?: string;
  actions?: Action[];
}

/** An expected failure, written for the agent or person who has to act on it. */
export class Refusal extends Error implements RefusalData {
  readonly suggestion: string;
  readonly actions: Action[];
  evidence: string | undefined;

  constructor(
    readonly code: string,
    message: string,
    ...next: Line[]
  ) {
    super(message);
    this.suggestion = wordsIn(next).filter(Boolean).join(' ');
    this.actions = actionsIn(next);
  }

  static from({ code, message, suggestion = '', evidence, actions = [] }: RefusalData): Refusal {
    return new Refusal(code, message, suggestion, ...actions).showing(evidence);
  }

  showing(evidence: string | undefined): this {
    this.evidence = evidence;
    return this;
  }

  toJSON(): RefusalData {
    const { code, message, suggestion, evidence, actions } = this;
    return { code, message, suggestion, evidence, actions: actions.length > 0 ? actions : undefined };
  }

  /** Each bundle has a class of its own, and one may throw to another. */
  static override [Symbol.hasInstance](value: unknown): value is Refusal {
    return value instanceof Error && 'suggestion' in value;
  }
}

/** Any thrown value as a refusal, so that each face has one shape to show. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  return new Refusal('internal', error instanceof Error ? error.message : String(error));
}

/** With no `reader` its actions are left out, as for the editor or a sentence that quotes it. */
export function describeError(error: unknown, reader?: Reader): string {
  const { message, suggestion, evidence, actions } = asRefusal(error);
  const words = evidence ? [message, evidence, suggestion] : [[message, suggestion].filter(Boolean).join(' ')];
  return [...words, reader && renderLines(actions, reader)].filter(Boolean).join('\n');
}

/** The code of a system error, such as ENOENT. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error ? String(error.code) : undefined;
}

const WRITE_FAILURES: Record<string, string> = {
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EROFS: 'the disk is read-only',
  EBUSY: 'another program has it open',
  EACCES: 'permission is denied',
};

export const describeWriteFailure = (error: unknown): string =>
  WRITE_FAILURES[errorCode(error) ?? ''] ?? describeError(error);

/** Runs `action`, giving undefined where the file or folder that it needs does not exist. */
export function ignoreMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Runs `action`, giving undefined if it throws for any reason. */
export function ignoreFailure<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
