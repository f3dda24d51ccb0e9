export const MAX_WAIT_SECONDS = 600;
export const MAX_BODY_CHARS = 20_000;
export const MAX_SUBJECT_CHARS = 200;
