// `npm run fit:tokens -- [folder…]`: fits the weights of src/core/usage/tokens.ts to o200k_base, on the files in the
// folders or else on the installed packages, and prints them beside the present ones. It changes nothing.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { transform } from 'esbuild';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { ROOT } from './sandbox.mjs';

const EXTENSIONS = /^\.([cm]?[jt]sx?|py|go|rs|java|rb|cs|c|h|cpp|json|ya?ml|md)$/;
const MIN_CHARS = 500;
const MAX_CHARS = 20_000;
/** So that the thousands of JavaScript files among the packages do not decide the fit alone. */
const MAX_FILES_PER_KIND = 300;

const { estimateTokens, TOKEN_WEIGHTS } = await importEstimator();
const FEATURES = Object.keys(TOKEN_WEIGHTS);

const folders = process.argv.length > 2 ? process.argv.slice(2) : [join(ROOT, 'node_modules')];
const samples = collectSamples(folders);
const training = samples.filter(({ isHeldOut }) => !isHeldOut);
const heldOut = samples.filter(({ isHeldOut }) => isHeldOut);
if (training.length < 2 * FEATURES.length) {
  console.error(`Found ${samples.length} source files of ${MIN_CHARS} characters or more, which is too few to fit.`);
  process.exit(1);
}
const fitted = fit(training);

console.log(`Fitted on ${training.length} files. Tokens for each feature:`);
console.table(
  Object.fromEntries(FEATURES.map((name) => [name, { present: TOKEN_WEIGHTS[name], fitted: fitted[name] }])),
);
console.log(`Error on the ${heldOut.length} files that were held out, in percent of each file's true count:`);
const kinds = [...new Set(heldOut.map(({ kind }) => kind))].sort();
console.table({
  all: compareOn(heldOut),
  ...Object.fromEntries(kinds.map((name) => [name, compareOn(heldOut.filter(({ kind }) => kind === name))])),
});

async function importEstimator() {
  const { code } = await transform(readFileSync(join(ROOT, 'src/core/usage/tokens.ts'), 'utf8'), { loader: 'ts' });
  return import(`data:text/javascript,${encodeURIComponent(code)}`);
}

/** The start of each file. They are chosen in the order of their hashes, so a run is repeatable and copies count once. */
function collectSamples(folders) {
  const byHash = new Map();
  for (const folder of folders) {
    for (const name of readdirSync(folder, { recursive: true })) {
      const path = join(folder, name);
      if (!EXTENSIONS.test(extname(name)) || !statSync(path, { throwIfNoEntry: false })?.isFile()) continue;
      const text = readFileSync(path)
        .subarray(0, 4 * MAX_CHARS)
        .toString()
        .slice(0, MAX_CHARS);
      if (text.length >= MIN_CHARS)
        byHash.set(createHash('sha256').update(text).digest('hex'), { text, kind: kindOf(name, text) });
    }
  }
  const taken = new Map();
  return [...byHash.keys()].sort().flatMap((hash) => {
    const { text, kind } = byHash.get(hash);
    const index = taken.get(kind) ?? 0;
    if (index === MAX_FILES_PER_KIND) return [];
    taken.set(kind, index + 1);
    // Source may spell out a special token, such as <|endoftext|>. It is ordinary text there.
    const tokens = countTokens(text, { disallowedSpecial: new Set() });
    return { text, kind, tokens, isHeldOut: index % 3 === 2 };
  });
}

function kindOf(name, text) {
  const nonAsciiChars = text.match(/\P{ASCII}/gu)?.length ?? 0;
  return nonAsciiChars > text.length / 20 ? 'over 5% non-ASCII' : extname(name).replace(/^\.[cm]?([jt]s)x?$/, '.$1');
}

/** The estimate is linear in its weights, so with all but one at zero it counts that one's feature. */
function countFeatures(text) {
  // Large, so that the estimate's rounding is lost in it.
  const scale = 1e6;
  const only = (feature) => Object.fromEntries(FEATURES.map((name) => [name, name === feature ? scale : 0]));
  return FEATURES.map((feature) => estimateTokens(text, only(feature)) / scale);
}

/** Least squares on the relative error, so that a short file counts as much as a long one. */
function fit(samples) {
  const rows = samples.map(({ text, tokens }) => countFeatures(text).map((count) => count / tokens));
  const sum = (term) => rows.reduce((total, row) => total + term(row), 0);
  // A faint pull to the present weights, which a feature thus keeps if no file has it.
  const pull = 1e-6;
  const equations = FEATURES.map((name, i) => [
    ...FEATURES.map((_, j) => sum((row) => row[i] * row[j]) + (i === j ? pull : 0)),
    sum((row) => row[i]) + pull * TOKEN_WEIGHTS[name],
  ]);
  return Object.fromEntries(solve(equations).map((weight, i) => [FEATURES[i], Number(weight.toFixed(2))]));
}

/** Gauss-Jordan elimination, in place. These equations are positive definite, so it needs no pivoting. */
function solve(equations) {
  for (const [column, pivot] of equations.entries()) {
    for (const equation of equations) {
      if (equation === pivot) continue;
      const factor = equation[column] / pivot[column];
      pivot.forEach((value, at) => (equation[at] -= factor * value));
    }
  }
  return equations.map((equation, column) => equation.at(-1) / equation[column]);
}

function compareOn(samples) {
  const row = { files: samples.length };
  for (const [name, weights] of Object.entries({ present: TOKEN_WEIGHTS, fitted })) {
    const errors = samples
      .map(({ text, tokens }) => 100 * Math.abs(estimateTokens(text, weights) / tokens - 1))
      .sort((a, b) => a - b);
    const quantile = (share) => Number(errors[Math.floor(errors.length * share)].toFixed(1));
    row[`${name}: median`] = quantile(0.5);
    row[`${name}: 95th`] = quantile(0.95);
  }
  return row;
}
