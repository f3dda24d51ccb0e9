/** Environment variables. They are handed down, so that one process can act for another. */
export type Environment = Record<string, string | undefined>;
