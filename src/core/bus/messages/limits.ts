export const LONGEST_WAIT_SECONDS = 600;
export const MOST_BODY_CHARS = 20_000;
