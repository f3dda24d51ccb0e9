import { estimateTokenCount } from 'tokenx';

const SAMPLE_CHARS = 500;
const SAMPLES = 8;

/** An estimate, without a model's tokenizer. Long text is judged from evenly spaced samples. */
export function estimateTokens(text: string): number {
  if (text.length <= SAMPLE_CHARS * SAMPLES) return estimateTokenCount(text);
  const stride = text.length / SAMPLES;
  let tokens = 0;
  for (let index = 0; index < SAMPLES; index++) {
    const from = Math.floor((index + 0.5) * stride - SAMPLE_CHARS / 2);
    tokens += estimateTokenCount(text.slice(from, from + SAMPLE_CHARS));
  }
  return Math.round((tokens * stride) / SAMPLE_CHARS);
}

/** For files that have not been read as text. */
export const estimateTokensOfBytes = (bytes: number): number => Math.ceil(bytes / 4);
