export const MAX_WAIT_SECONDS = 600;
export const MAX_BODY_CHARS = 20_000;
