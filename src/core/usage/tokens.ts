const SAMPLE_CHARS = 500;
const SAMPLES = 8;

/** Tokens for each feature that `weigh` finds. `npm run fit:tokens` fits them again, to o200k_base by least squares. */
// prettier-ignore
export const TOKEN_WEIGHTS = {
  lowerWord: 0.9, upperWord: 0.9, lateLetter: 0.2, nonAsciiLetter: 0.05, wideChar: 0.65, threeDigits: 1.3,
  firstSign: 0.75, otherSign: 0.5, spaceRun: 0.95, lineBreak: 1.7, longRun: 1,
};

/** An estimate, without a model's tokenizer. Long text is judged from evenly spaced samples. */
export function estimateTokens(text: string, weights = TOKEN_WEIGHTS): number {
  if (text.length <= SAMPLE_CHARS * SAMPLES) return Math.ceil(weigh(text, 0, text.length, weights));
  const stride = text.length / SAMPLES;
  let tokens = 0;
  for (let index = 0; index < SAMPLES; index++) {
    const from = Math.floor((index + 0.5) * stride - SAMPLE_CHARS / 2);
    tokens += weigh(text, from, from + SAMPLE_CHARS, weights);
  }
  return Math.round((tokens * stride) / SAMPLE_CHARS);
}

/** For files that have not been read as text. */
export const estimateTokensOfBytes = (bytes: number): number => Math.ceil(bytes / 4);

/** The kinds of character. Those of ASCII are the indexes of their patterns below. */
const [SPACE, BREAK, LOWER, UPPER, DIGIT, SIGN, WIDE] = [0, 1, 2, 3, 4, 5, 6];
const ASCII_KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  [/[ \t]/, /[\r\n]/, /[a-z]/, /[A-Z]/, /\d/, /[^]/].findIndex((kind) => kind.test(String.fromCharCode(code))),
);

/** One pass with no regular expressions, because it runs for every read. The fit needs it to be linear in `weights`. */
function weigh(text: string, from: number, to: number, weights: typeof TOKEN_WEIGHTS): number {
  const { lowerWord, upperWord, lateLetter, nonAsciiLetter, wideChar, threeDigits } = weights;
  const { firstSign, otherSign, spaceRun, lineBreak, longRun } = weights;
  let tokens = 0;
  let previous = SPACE;
  let run = 0;
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at);
    const kind = code < 0x80 ? (ASCII_KINDS[code] ?? SIGN) : code < 0x800 ? LOWER : WIDE;
    run = kind === previous || (kind === LOWER && previous === UPPER) ? run + 1 : 0;
    if (kind === LOWER)
      tokens += (run === 0 ? lowerWord : run > 5 ? lateLetter : 0) + (code < 0x80 ? 0 : nonAsciiLetter);
    else if (kind === SPACE) tokens += run === 1 ? spaceRun : 0;
    else if (kind === SIGN) tokens += run === 0 ? firstSign : code === text.charCodeAt(at - 1) ? 0 : otherSign;
    else if (kind === UPPER) tokens += run === 0 ? upperWord : 0;
    else if (kind === BREAK) tokens += run === 0 && previous !== SIGN ? lineBreak : 0;
    else if (kind === DIGIT) tokens += run % 3 === 0 ? threeDigits : 0;
    else tokens += wideChar;
    // No token is endless.
    if (run % 32 === 31) tokens += longRun;
    previous = kind;
  }
  return tokens;
}
