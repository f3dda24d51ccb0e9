/** An answer to an agent. */
export interface Reply {
  /** Compact, for a model. */
  text: string;
  /** The same for programs, sent only where structured content is on. */
  data: object;
  image?: { data: string; mimeType: string };
  /** For a call that failed, but has more to report than an error's fields. */
  isError?: boolean;
}
