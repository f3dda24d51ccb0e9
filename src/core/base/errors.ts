/** An expected failure. Its message and suggestion are written for the agent or person who has to act on it. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly suggestion = '',
  ) {
    super(message);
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

export function describeError(error: unknown): string {
  const { message, suggestion } = asRefusal(error);
  return suggestion ? `${message}${suggestion.startsWith('\n') ? '' : ' '}${suggestion}` : message;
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
