const SAMPLE_CHARS = 500;
const SAMPLES = 8;

/** An estimate, without a model's tokenizer. Long text is judged from evenly spaced samples. */
export function estimateTokens(text: string): number {
  if (text.length <= SAMPLE_CHARS * SAMPLES) return Math.ceil(weigh(text, 0, text.length));
  const stride = text.length / SAMPLES;
  let tokens = 0;
  for (let index = 0; index < SAMPLES; index++) {
    const from = Math.floor((index + 0.5) * stride - SAMPLE_CHARS / 2);
    tokens += weigh(text, from, from + SAMPLE_CHARS);
  }
  return Math.round((tokens * stride) / SAMPLE_CHARS);
}

/** For files that have not been read as text. */
export const estimateTokensOfBytes = (bytes: number): number => Math.ceil(bytes / 4);

const [SPACE, BREAK, LOWER, UPPER, DIGIT, SIGN, WIDE] = [0, 1, 2, 3, 4, 5, 6];
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  [/[ \t]/, /[\r\n]/, /[a-z]/, /[A-Z]/, /\d/, /[^]/].findIndex((kind) => kind.test(String.fromCharCode(code))),
);

/**
 * One pass, because this runs for every file that is read and a library's regular expressions took most of a read's time.
 * The weights are a least-squares fit to o200k_base, on source in four languages, JSON, Markdown and translated messages.
 */
function weigh(text: string, from: number, to: number): number {
  let tokens = 0;
  let previous = SPACE;
  let run = 0;
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at);
    const kind = code < 0x80 ? (ASCII_KINDS[code] ?? SIGN) : code < 0x800 ? LOWER : WIDE;
    run = kind === previous || (kind === LOWER && previous === UPPER) ? run + 1 : 0;
    if (kind === LOWER) tokens += (run === 0 ? 0.9 : run > 5 ? 0.2 : 0) + (code < 0x80 ? 0 : 0.05);
    else if (kind === SPACE) tokens += run === 1 ? 0.95 : 0;
    else if (kind === SIGN) tokens += run === 0 ? 0.75 : code === text.charCodeAt(at - 1) ? 0 : 0.5;
    else if (kind === UPPER) tokens += run === 0 ? 0.9 : 0;
    else if (kind === BREAK) tokens += run === 0 && previous !== SIGN ? 1.7 : 0;
    else if (kind === DIGIT) tokens += run % 3 === 0 ? 1.3 : 0;
    else tokens += 0.65;
    // No token is endless.
    if (run % 32 === 31) tokens += 1;
    previous = kind;
  }
  return tokens;
}
